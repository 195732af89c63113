"""What the routes take."""

from typing import Annotated

from fastapi import Request
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from contextguard.errors import BadInput

MAX_TEXT = 2000

Text = Annotated[str, StringConstraints(min_length=1, max_length=MAX_TEXT)]


class Empty(BaseModel):
    # A misspelled `dry_run` must not turn a preview into the real thing.
    model_config = ConfigDict(extra="forbid")


def refuse_query_on_post(request: Request) -> None:
    """Nor must a `dry_run` in the wrong place."""
    if request.method == "POST" and request.query_params:
        raise BadInput("This route takes no query parameters. Nothing was changed.", hint="Put them in the JSON body.")


class Action(Empty):
    dry_run: bool = Field(default=False, description="Only show what would change.")
    plan: Text | None = Field(default=None, description="From a dry run. The request fails if that is out of date.")


class Findings(Action):
    ids: list[Text] = Field(min_length=1, max_length=15_000)


class Rollback(Action):
    snapshot: Text
    files: list[Text] | None = Field(default=None, min_length=1, max_length=1000, description="All, if left out.")
    clean: bool = False


class Undo(Action):
    fact: Text | None = None


class NewSnapshot(Empty):
    tag: Text | None = None


class Episode(BaseModel):
    """Other keys are ignored, as DreamGuard ignores them."""

    content: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_TEXT)]


class Entry(Empty, Episode):
    """A log entry."""
