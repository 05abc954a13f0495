"""A small plan in each format. Each has three tasks, of which the first is done."""

import json

SPEC_KIT = """# Tasks: Export

## Format: `- [ ] [ID] [P?] Description`

## Phase 1: Setup ✅ COMPLETE

- [X] T001 Make the folder

## Phase 2: Foundations

Nothing is needed here.

## Implementation Phase 3: Write rows

### Tests for Phase 3

- [ ] T002 [P] Test the writer
  in `tests/test_rows.py`
- [ ] T002.1 Write it

## Phase N: Polish

- [ ] T003 Document it

## Before a release

- [ ] Tell the team
"""
KIRO = """# Implementation Plan

- [ ] 1. Setup
- [x] 1.1 (P) Make the folder
- [ ]* 1.2 Test the folder
- [~] 2. Write rows
  - [-] 2.1 Write it
    - _Requirements: 1.1, 3_
  - [ ] 2.2* Fuzz it

## 3. Polish

- [ ] 3.1 Document it

```json
{"waves": [{"id": 0, "tasks": ["1.1"]}]}
```
"""
OPENSPEC = """## 0. Setup
- [x] 0.1 Make the folder

## 1. Write rows
- [x] 1.1 Write it
  - [ ] 1.1.1 Fuzz it (optional)
## 2. Polish
- [ ] 2.1 Document it
"""
SUPERPOWERS = """# Export Implementation Plan

See [the design](../specs/export.md).

### Task 0: Setup

- [x] **Step 1:** Make the folder

### Task 1: Write rows

#### Details

```sh
# Task 9: not a task
- [ ] nor a box
```

- [ ] **Step 1:** Use the folder from Task 0

### Task 2: Polish

Document it.
"""
CHECKLIST = """# To do

* [x] Setup
* [ ] Write rows
    * [ ] With a header
* [ ] Polish
"""
_TITLES = ("Setup", "Write rows", "Polish")
_TASKS = [
    {"id": 1, "title": "Setup", "status": "done", "dependencies": []},
    {"id": "2", "title": "Write rows", "status": "pending", "dependencies": [1]},
    {"id": 3, "title": "Polish", "dependencies": ["2.1"]},
]
_TASKS[1]["subtasks"] = [{"id": 1, "title": "Header", "status": "pending"}]
TASK_MASTER = json.dumps({"export": {"tasks": _TASKS, "metadata": {"completedCount": 1}}}, indent=2)
_STORIES = [
    {"id": f"US-00{n}", "title": title, "priority": n, "passes": not n}
    for n, title in enumerate(_TITLES)
]
RALPH = json.dumps({"branchName": "ralph/export", "userStories": _STORIES}, indent="\t") + "\n"

PLANS = {
    "specs/export/tasks.md": SPEC_KIT,
    ".kiro/specs/export/tasks.md": KIRO,
    "openspec/changes/export/tasks.md": OPENSPEC,
    "docs/superpowers/plans/export.md": SUPERPOWERS,
    ".taskmaster/tasks/tasks.json": TASK_MASTER,
    "prd.json": RALPH,
    "export.md": CHECKLIST,
}
IDS = ["export/setup", "export/write-rows", "export/polish"]
