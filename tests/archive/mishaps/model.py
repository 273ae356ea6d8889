"""What recall promises about the sessions of two machines that share an archive. It touches no file.

Every message has a word of its own, such as `heron0017`, which starts with its session's name. The model knows
where a word is *sure* to be: in a transcript, in an index or in the archive. A mishap takes words out of one of
these places, and a refresh spreads them again. A word that is in none of them, say because its transcript expired,
its copy was damaged and the index was deleted, cannot survive, and nothing is asked about it.
"""

from dataclasses import dataclass, field


def session_of(word):
    return word.rstrip("0123456789")


def without(words, sessions):
    return {word for word in words if session_of(word) not in sessions}


@dataclass
class Machine:
    transcripts: dict[str, list[str]] = field(default_factory=dict)  # each session's words
    twins: dict[str, list[str]] = field(default_factory=dict)  # a sync tool's conflict copies of transcripts
    index: set[str] = field(default_factory=set)
    unchecked: set[str] = field(default_factory=set)  # sessions whose copies were damaged since its last `index`
    purged_here: set[str] = field(default_factory=set)
    published: set[str] = field(default_factory=set)  # its tombstones in the archive
    purged_there: set[str] = field(default_factory=set)  # the other machine's tombstones, as it last saw them

    @property
    def purged(self):
        return self.purged_here | self.purged_there

    @property
    def on_disk(self):
        return set().union(*self.transcripts.values(), *self.twins.values())


@dataclass
class Model:
    machines: tuple[Machine, Machine] = field(default_factory=lambda: (Machine(), Machine()))
    archive: set[str] = field(default_factory=set)
    archive_is_away: bool = False

    def has_news_of_purges(self, at):
        machine = self.machines[at]
        return machine.published != machine.purged_here or machine.purged_there != self.machines[1 - at].published

    def refresh(self, at, *, thorough=False):
        """Afterwards the machine must find all of its `index`, and nothing of what is `purged`."""
        machine = self.machines[at]
        if self.archive_is_away:
            machine.index = without(machine.index | machine.on_disk, machine.purged)
            return
        machine.published = set(machine.purged_here)
        machine.purged_there = set(self.machines[1 - at].published)
        if thorough:
            machine.unchecked.clear()
        machine.index = without(machine.index | machine.on_disk | self.archive, machine.purged)
        self.archive = without(self.archive, machine.purged) | without(machine.index, machine.unchecked)

    def lose_copy(self, session):
        """Another file may have the same words, or a search may notice, but only `recall index` is sure to."""
        self.archive = without(self.archive, {session})
        for machine in self.machines:
            machine.unchecked.add(session)
