"""What the routes take."""

from typing import Annotated, Literal

from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field, JsonValue, StringConstraints

from contextguard.compat.live import Action as LiveAction
from contextguard.errors import BadInput

MAX_TEXT, MAX_IDS = 2000, 15_000

Text = Annotated[str, StringConstraints(min_length=1, max_length=MAX_TEXT)]
Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT)]


class Empty(BaseModel):
    # A misspelled `dry_run` must not turn a preview into the real thing.
    model_config = ConfigDict(extra="forbid")


def refuse_query_on_post(request: Request) -> None:
    """Nor must a `dry_run` in the wrong place."""
    if request.method == "POST" and request.query_params:
        raise BadInput("This route takes no query parameters. Nothing was changed.", hint="Put them in the JSON body.")


def _sample(**body: JsonValue) -> ConfigDict:
    """What `/docs` offers to send. Its own invention would fill in every optional key."""
    return ConfigDict(json_schema_extra={"examples": [body]})


class Action(Empty):
    model_config = _sample(dry_run=True)
    dry_run: bool = Field(default=False, description="Only show what would change.")
    plan: Text | None = Field(default=None, description="From a dry run. The request fails if that is out of date.")


class Ids(Empty):
    model_config = _sample(ids=["the id of a finding or incident"])
    ids: list[Text] = Field(min_length=1, max_length=MAX_IDS)


class Findings(Action, Ids):
    model_config = _sample(ids=["the id of a finding or incident"], dry_run=True)


class Restore(Findings):
    archive: bool = Field(default=False, description="Put the facts in memory/archive/, not where they were.")


class Rollback(Action):
    model_config = _sample(snapshot="latest", dry_run=True)
    snapshot: Text
    files: list[Text] | None = Field(default=None, min_length=1, max_length=MAX_IDS, description="All, if left out.")
    clean: bool = Field(default=False, description="Also delete the files that were created since.")


class Dream(Action):
    use_model: bool = Field(default=False, description="Use the model that the user's own config names.")
    make_room: Text | None = Field(default=None, description="A loaded file to bring under its limit, by archiving.")
    draft: Text | None = Field(default=None, description="From a dry run: go on with that plan.")
    accept: list[Text] | None = Field(default=None, description="The proposals to take.")
    reject: list[Text] = Field(default=[], description="The items and proposals never to offer again.")


class Undo(Action):
    fact: Text | None = None


class NewSnapshot(Empty):
    model_config = _sample(tag="known-good")
    tag: Text | None = None


class Mute(Empty):
    model_config = _sample(path="HEARTBEAT.md")
    path: Words
    under: Words | None = None
    delete: bool = False


class Pin(Empty):
    model_config = _sample(text="port 6391")
    text: Words
    delete: bool = False


class Recover(Empty):
    discard: bool = Field(default=False, description="Erase the lost history instead. There is no undo.")


class Pending(Empty):
    how: Literal["now", "force", "discard"] = Field(description="As the options of `ctxguard pending`.")


class Episode(BaseModel):
    """Other keys are ignored, as DreamGuard ignores them."""

    content: Words


class Entry(Empty, Episode):
    """A log entry."""


class LiveStep(Empty):
    action: LiveAction
    label: Annotated[str, StringConstraints(max_length=100)] = ""


class LiveScript(Empty):
    model_config = _sample(steps=[], replies={})
    steps: list[LiveStep] = Field(max_length=20)
    replies: dict[str, str] = Field(description="From the last answer. The model is asked only for what is not here.")
