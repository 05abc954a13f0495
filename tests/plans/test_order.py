"""The order that a plan states. No dependency may be lost, and an unclear line keeps the chain."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tracker.tickets.plans import reading
from tracker.tickets.plans.order.graph import Order
from tracker.tickets.plans.plan import Plan

PATH = "specs/shop/tasks.md"
PHASES = ("Setup", "User Story 1 - Cart", "User Story 2 - Search", "User Story 3 - Pay", "Polish")
CHAIN = {2: [1], 3: [2], 4: [3], 5: [4]}
WIDE = {2: [1], 3: [1], 4: [1], 5: [2, 3, 4]}
PAY_NEEDS_CART = {2: [1], 3: [1], 4: [2], 5: [3, 4]}
ALL_STORIES = "- **User Stories (Phase 2+)**: All depend on Setup\n  - They can go in parallel\n"


def edges(path, text):
    """Each task's blockers, by their places from 1."""
    tickets = [it.ticket for it in reading.read(Plan(path, text), {}, ())[1]]
    places = {it.id: at for at, it in enumerate(tickets, 1)}
    return {places[it.id]: [*map(places.get, it.blocked_by)] for it in tickets if it.blocked_by}


def spec_kit(said, boxes=None):
    phases = (
        f"## Phase {at}: {name}\n\n- [ ] T00{at} {(boxes or {}).get(at, 'Build it')}\n\n"
        for at, name in enumerate(PHASES, 1)
    )
    return f"# Tasks\n\n{''.join(phases)}## Dependencies & Execution Order\n\n{said}\n"


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        ("Do them as they come.", CHAIN),
        (ALL_STORIES, WIDE),
        (ALL_STORIES.replace("depend on", "depend\xa0on").replace("User S", "User\xa0S"), WIDE),
        ("- **User Stories (Phase 2+)**: All depend on Setup", CHAIN),
        ("- **Setup**: BLOCKS all user stories", CHAIN),
        ("- US1, US2 and US3 can run in parallel after Phase 1.", WIDE),
        ("- Phases 2-4: depend on Phase 1, and are independent", WIDE),
        (ALL_STORIES + "- User stories must be done sequentially, in one file", CHAIN),
        (ALL_STORIES + "- **US3**: May integrate with US1, but is tested alone", WIDE),
        (ALL_STORIES + "- **US3 (P2)**: Independent of US1/US2", WIDE),
        (ALL_STORIES + "- **US3**: Needs Phase 1; does not require US2", WIDE),
        (ALL_STORIES + "- **US3**: Depends on Phase 1 (uses the basket from US1)", PAY_NEEDS_CART),
        (ALL_STORIES + "- **US3**: In parallel with US2, once T002 is there", PAY_NEEDS_CART),
        (ALL_STORIES + "- **US3**: Independent of US2, and extends US1", PAY_NEEDS_CART),
        (ALL_STORIES + "- **US3**: Cannot run in parallel with US1", PAY_NEEDS_CART),
        (ALL_STORIES + "- **US3**: Must not start before US1 is in", PAY_NEEDS_CART),
        (ALL_STORIES + "- **US3**: No dependencies except US1", PAY_NEEDS_CART),
        (ALL_STORIES + "- **US3**: Depends on Phase 1 and on\n  US1", PAY_NEEDS_CART),
        (ALL_STORIES + "- **US3**: Depends on Cart", PAY_NEEDS_CART),
        (ALL_STORIES + "- Before US3, complete US1.", PAY_NEEDS_CART),
        (ALL_STORIES + "\n## Notes\n\nUS3 requires US1.", PAY_NEEDS_CART),
        (ALL_STORIES + "\n| # | Story | Upstream |\n|-|-|-|\n| 1 | US3 | US1 |", PAY_NEEDS_CART),
        (ALL_STORIES + "\n```mermaid\ngraph TD\nA[US1]\nB[US3]\nA --> B\n```", PAY_NEEDS_CART),
        (ALL_STORIES + "- US1 is a prerequisite for US3.", PAY_NEEDS_CART),
        (ALL_STORIES + "- US3 reutiliza el código de US1.", PAY_NEEDS_CART),
        (ALL_STORIES + "\n### User Story 3\n\n- Builds on US1", PAY_NEEDS_CART),
        (ALL_STORIES + "- Order: US1 → US3", PAY_NEEDS_CART),
        (ALL_STORIES + "- **US3**: Depends on the basket", {**WIDE, 4: [2, 3], 5: [4]}),
        (ALL_STORIES + "- **US3**: Depends on all prior phases", {**WIDE, 4: [2, 3], 5: [4]}),
        (ALL_STORIES + "- Stories go in parallel, or sequentially: US1 → US2 → US3", WIDE),
        (ALL_STORIES + "  - Core stories (US1-US3): build them in order", CHAIN),
        (ALL_STORIES + "- **US1**: Depends on US3", {2: [4], 3: [1], 4: [1], 5: [2, 3]}),
        ("- **US2**: No dependencies on other stories", {2: [1], 3: [1], 4: [2, 3], 5: [4]}),
        (
            "| Story | Depends on | In parallel with |\n|---|---|---|\n"
            "| US2 | Phase 1 | US1 |\n| US3 | US1 | US2 |",
            PAY_NEEDS_CART,
        ),
        ("```\nSetup\n├── US1\n│   └── US3\n└── US2\n```", PAY_NEEDS_CART),
        ("```\nSetup\n  ↓\nUS1\n  ↓\nUS2\n  ↓\nUS3\n```", CHAIN),
        ("```\nSetup ─┬─> US1 ─┐\n       └─> US2 ─┴─> US3\n```", CHAIN),
    ],
)
def test_spec_kit(said, expected):
    assert edges(PATH, spec_kit(said)) == expected


@pytest.mark.parametrize("box", ["Charge it (depends on T002)", "Reuse the basket of US1"])
def test_a_box_that_names_another_phase_is_a_dependency(box):
    assert edges(PATH, spec_kit(ALL_STORIES, {4: box})) == PAY_NEEDS_CART


def kiro(waves, *titles):
    tasks = (
        f"- [ ] {at}. {title}\n  - [ ] {at}.1 Write it\n  - [ ] {at}.2 Wire it\n"
        for at, title in enumerate(titles or "ABCD", 1)
    )
    graph = waves if isinstance(waves, str) else json.dumps({"waves": waves}, indent=1)
    return edges(".kiro/specs/a/tasks.md", f"{''.join(tasks)}\n```json\n{graph}\n```\n")


def test_kiro_waves():
    assert kiro([["1", "2"], ["3", "4"]]) == {3: [1, 2], 4: [1, 2]}
    assert kiro([{"id": 0, "tasks": ["4.1", "4.2"]}, {"id": 1, "tasks": [1, 2, 3]}]) == {
        at: [4] for at in (1, 2, 3)
    }
    # Each of the first two has a part before one of the other's.
    assert kiro([["1.1", "2.1"], ["1.2", "2.2"], ["3", "4"]]) == {2: [1], 3: [2], 4: [2]}
    needs = [{"tasks": ["1", "2", "3", {"id": "4.1", "dependsOn": ["2.2"]}]}]
    assert kiro(needs) == kiro([[*"1234"]], *"ABC", "D\n  - Depends on task 2.2") == {4: [2]}
    assert kiro('{"waves": [["1", "2"], ') == {2: [1], 3: [2], 4: [3]}


def test_a_task_that_the_waves_omit_keeps_its_place_unless_it_is_a_checkpoint():
    assert kiro([["1", "2", "4"]]) == {3: [1, 2], 4: [3]}
    assert kiro([["1", "2", "4"]], "A", "B", "Checkpoint - all is well", "D") == {3: [1, 2]}


@pytest.mark.parametrize(
    ("third", "expected"),
    [
        ("- Consumes: nothing", []),
        ("- Consumes: `os.environ`", []),
        ("- Consumes: `read_rows(path)`", [1]),
        ("- Consumes: `Money` (Task 2)", [2]),
        ("- Consumes: what Tasks 1-2 give", [1, 2]),
        ("- Consumes:\n  - `Money`\n- Produces: `total`", [2]),
        ("- Consumes: nothing\n\n**Files:**\n- Modify: `src/rows.py:10-20`", [1]),
        ("- Consumes: none\n\n```python\nfrom src.money import cents\n```", [2]),
        ("- Consumes: none\n\nRound as in Task 2, and call what Task 1 wrote.", [1]),
        ("- Consumes: the finished reader", [1, 2]),
        ("**Files:**\n- Create: `src/total.py`", [1, 2]),
    ],
)
def test_superpowers(third, expected):
    text = (
        "### Task 1: Rows\n\n- Create: `src/rows.py`\n- Produces: `read_rows(path) -> list`\n\n"
        "### Task 2: Money\n\n- Create: `src/money.py`\n- Consumes: nothing\n- Produces: `Money`\n"
        f"\n### Task 3: Total\n\n{third}\n"
    )

    assert edges("docs/plans/a.md", text) == ({3: expected} if expected else {})


@given(
    st.lists(st.tuples(st.integers(0, 7), st.integers(0, 7)), max_size=20),
    st.sets(st.integers(0, 7)),
)
def test_no_order_has_a_cycle_or_loses_an_edge_that_follows_the_file(pairs, freed):
    order = Order()
    order.freed = freed
    for first, then in pairs:
        order.add([first], [then], 1)
    order.trust_the_file()
    blockers = order.blockers(8, ())

    def behind(task):
        return {it for one in blockers[task] for it in (one, *behind(one))}

    assert all(first in behind(then) for first, then in pairs if first < then)


def test_show_gives_the_line_and_work_does_not_go_past_what_a_ticked_phase_waits_for(repo):
    said = ALL_STORIES + "- **US3**: Depends on US1\n"
    repo.write(PATH, spec_kit(said).replace("[ ] T002", "[x] T002"))

    (edge,) = repo.json("show", "shop/user-story-3-pay")["stated"]

    assert edge["blocker"] == "shop/user-story-1-cart" and edge["text"] == said.split("\n")[2]
    assert f"{PATH}:{edge['line']}: - **US3**" in repo.tracker("show", "shop/4").out
    assert repo.ready() == ["shop/setup"]


def test_a_blocker_that_is_added_joins_those_that_are_stated(repo):
    repo.write(PATH, spec_kit(ALL_STORIES))

    repo.tracker("block", "shop/3", "--by", "shop/4")

    assert {*repo.json("show", "shop/3")["blocked_by"]} == {"shop/setup", "shop/user-story-3-pay"}


@pytest.mark.parametrize(("said", "widen"), [("", f"tracker plan {PATH}"), (ALL_STORIES, None)])
def test_a_dry_run_points_a_chain_to_plan(repo, said, widen):
    repo.write(PATH, spec_kit(said))
    repo.commit()
    command = ("run", "shop", "--dry-run", "--worker", "true")

    assert repo.json(*command)["widen"] == widen
    assert ("tracker plan" in repo.tracker(*command).out) == bool(widen)
