"""What the tests of the board share."""

import json
import re

WORKER = """case $TRACKER_TICKET in
    */held) echo 'x = "<b>1</b>"' > "<i>.py"
        printf 'a\\n<<<<<<< x\\nb\\n=======\\n>>>>>>> y\\n' > c.txt
        printf '\\0' > logo.bin;;
    */fails) touch broken;;
    */asks) [ $TRACKER_ATTEMPT != 1 ] || tracker finish $TRACKER_TICKET --attempt 1 \\
        --result needs-input --note "Which zone?"; cat "$TRACKER_FEEDBACK" > answered.txt;;
    *) echo 1 > "${TRACKER_TICKET#*/}.txt"; echo '{"cost": 0.25}' > "$TRACKER_USAGE";;
esac"""
GATE = "[ ! -e broken ] || { echo FAILED test_early; seq 5000; exit 1; }"
RUN = ("run", "--worker", WORKER, "--gate", GATE, "--hold", "concerns", "--attempts", "1")


def night(repo):
    """A run that left one ticket landed, one held, one failed and one with a question."""
    repo.spec({"asks": [], "fails": [], "held": [], "lands": [], "waits": ["held"]})
    repo.tracker(*RUN, code=1)


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page)[1])


def open_as_file(repo, page):
    file = repo.path.parent / "board.html"
    repo.tracker("board", "--output", file)
    page.goto(file.as_uri())


def card(page, id_):
    return page.locator(f'main [data-ticket="{id_}"]')


def need(page, kind):
    return page.locator(f'#needs [data-need="{kind}"]')


def press(within, name):
    within.get_by_role("button", name=name, exact=True).click()
