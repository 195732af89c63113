"""Planning, choosing and applying, in the library and with `--review`."""

import pytest

from contextguard.errors import BadInput, FileChanged
from tests.dream.helpers import DREAMED, LOG_PATH, MEMORY, NEW_FACT, adding, archive_of, pending
from tests.terminal import on_terminal

UPDATE, LIKELY = "Staging Redis listens on port 9310", "The courier Parcelmoth has the account number 55102"


@pytest.fixture
def busy(day):
    day.append(LOG_PATH, f"- {UPDATE}\n- {LIKELY}\n")
    return day


def rewriting(memory, _):
    return memory.replace("8421", "9310") + f"\n## Payments\n- {NEW_FACT}\n"


def test_the_plan_that_was_previewed_lands_with_no_second_call(busy):
    calls, before = [], busy.files()
    plan = busy.workspace.plan_dream(lambda *inputs: calls.append(1) or rewriting(*inputs))
    assert busy.files() == before and not busy.store.exists()
    assert [(item.kind, item.under, item.sources[0].line) for item in plan.items] == [
        ("update", "Infrastructure", 5),
        ("add", "Payments", 4),
    ]
    busy.workspace.apply_dream(plan)
    assert busy.files() == before | {edit.path: edit.new for edit in plan.edits} and calls == [1]


@pytest.mark.parametrize(
    ("left_out", "memory"),
    [([0], f"{MEMORY}\n## Payments\n- {NEW_FACT}\n"), ([1], MEMORY.replace("8421", "9310")), ([0, 1], MEMORY)],
)
def test_a_rejected_item_does_not_land_and_is_not_offered_again(busy, left_out, memory):
    plan = busy.workspace.plan_dream(rewriting)
    ids = [plan.items[at].id for at in left_out]
    busy.workspace.apply_dream(plan.without(*ids))
    assert (busy.read("MEMORY.md"), pending(busy)) == (memory, [])
    busy.write("memory/2031-05-04.md", busy.read(LOG_PATH))
    assert not busy.workspace.plan_dream(lambda *_: rewriting(MEMORY, ())).items


def test_rejecting_all_of_the_built_in_dream_leaves_no_section(day):
    plan = day.workspace.plan_dream()
    assert not plan.without(item.id for item in plan.items).edits


def test_proposals_wait_until_they_are_taken_or_rejected(busy):
    busy.workspace.dream()
    assert busy.read("MEMORY.md") == DREAMED
    plan = busy.workspace.plan_dream()
    update, likely = plan.proposals
    assert (update.kind, update.text, likely.text) == ("update", UPDATE, f"{LIKELY} (2031-05-03)")
    busy.workspace.apply_dream(plan.accepting(update.id))
    assert busy.read("MEMORY.md") == DREAMED.replace("8421", "9310") and "8421" in archive_of(busy)
    plan = busy.workspace.plan_dream()
    assert [item.id for item in plan.proposals] == [likely.id]
    busy.workspace.apply_dream(plan.without(likely.id))
    assert busy.workspace.plan_dream().proposals == ()


def test_an_unknown_id_is_an_error(day):
    with pytest.raises(BadInput, match="no item"):
        day.workspace.plan_dream().without("nothing")


def test_a_plan_that_another_dream_overtook_is_refused(day):
    plan = day.workspace.plan_dream(adding(NEW_FACT))
    day.workspace.dream()
    with pytest.raises(FileChanged, match="Another dream"):
        day.workspace.apply_dream(plan)
    assert day.read("MEMORY.md") == DREAMED


def test_the_check_runs_again_on_what_was_chosen(day):
    plan = day.workspace.plan_dream(check="grep -q VPN")
    assert "check failed" in day.workspace.apply_dream(plan.without(plan.items[0].id)).refused


def test_a_review_takes_rejects_and_skips(busy):
    code, output = on_terminal(busy, "dream", "--review", answers=[("Take it?", key) for key in ("n", "", "", "y")])
    memory = busy.read("MEMORY.md")
    assert code == 0 and f"{LOG_PATH}:4" in output
    assert NEW_FACT not in memory and "8421" in memory and f"## Kept from the logs\n- {LIKELY}" in memory
    assert [item.text for item in busy.workspace.plan_dream().proposals] == [UPDATE]


def test_quitting_a_review_changes_nothing(busy):
    before = busy.files()
    assert on_terminal(busy, "dream", "--review", answers=[("Take it?", "y"), ("Take it?", "q")])[0] == 2
    assert (busy.files(), pending(busy)) == (before, [LOG_PATH])


def test_a_review_needs_a_terminal(day):
    assert "needs a terminal" in day.run("dream", "--review", code=2).stderr
