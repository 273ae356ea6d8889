from recall.agents.access import read_config
from recall.embeddings.vectors import Pack, open_vectors


def test_a_memory_whose_file_was_deleted_leaves_no_trace(home):
    memories = home.api().memories
    kept = memories.remember("quartz", is_global=True)
    indexed = memories.remember("the zeppelin combination", is_global=True)
    home.run("memory", "zeppelin")
    never_indexed = memories.remember("the gondola combination", is_global=True)
    with open_vectors(read_config(home.env), create=True) as store:
        for memory in (kept, indexed, never_indexed):
            store.save(Pack("model", memory.id, 0, "1", b"12345678", b"12345678", memory.content.encode()))
    for memory, word in ((never_indexed, b"gondola"), (indexed, b"eppelin")):
        (home.data / f"memories/records/{memory.id}.json").unlink()
        home.run("memory", "quartz")
        stored = home.stored_bytes()
        assert (word in stored, memory.id.encode() in stored) == (False, False)
    with open_vectors(read_config(home.env)) as store:
        assert store.memory_ids() == {kept.id}
