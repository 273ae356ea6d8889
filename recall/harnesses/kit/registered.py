"""What every search must know of a harness, without importing its adapter."""

from msgspec import Struct

from recall.harnesses.kit.folders import located
from recall.system.folders import APPLICATION_VARIABLES, Environment, application_folder
from recall.system.paths import slashed


class Place(Struct, frozen=True):
    """Where sessions are kept: `below` a folder in the home folder, which the first of the `variables` set replaces."""

    folder: str
    below: str
    variables: tuple[str, ...] = ()

    def path(self, environment: Environment) -> str:
        variable = next(filter(environment.get, self.variables), "")
        return f"{located(environment, variable, self.folder).rstrip('/')}/{self.below}".removesuffix("/")


class ApplicationPlace(Struct, frozen=True):
    """Where a desktop program keeps sessions: `below` a folder that depends on the operating system."""

    below: str
    variables: tuple[str, ...] = APPLICATION_VARIABLES

    def path(self, environment: Environment) -> str:
        return slashed(application_folder(environment).absolute() / self.below)


class Registered(Struct, frozen=True):
    adapter: str  # the class, in the module that has the harness's name
    label: str
    # Without any, every search imports the adapter and asks its `default_roots`.
    places: tuple[Place | ApplicationPlace, ...] = ()
    expires: bool = False  # A harness that deletes old transcripts by itself is archived by default.
    session_variable: str = ""  # This one names the current session in the commands that it runs.
