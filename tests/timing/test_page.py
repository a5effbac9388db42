"""--html, in a real Chromium, which is driven through its DevTools pipe."""

import json
import os
import select
import shutil
import subprocess

import pytest

HOSTILE = "</script><!--<script>'\"&amp;<img src=x.png onerror=alert(1)>"
# As the page shows it: a control character is its picture, and a stray byte is U+FFFD.
ODD_BYTES, ODD_SHOWN = b"\x1b\xff\xe2\x80\xae", "\u241b\ufffd\ufffd"

# The arguments are in fours: the kernel's name, a mode, its blocks and its tiles.
PROGRAM = r"""#include <cubevec/kernel.h>
#include <stdlib.h>
#include <string.h>
static cv_ref x;
static char **given;
static void kernel(const void *unused) {
    cv_ref tile = cv_alloc(given[0], CV_UB, CV_FLOAT, 12288);
    cv_alloc_slots("pair", CV_UB, CV_FLOAT, 6144, 2);
    for (int i = 0; i < atoi(given[3]); i++) {
        cv_copy(tile, x, 1, 1536); /* @ */
        if (strcmp(given[1], "deadlock")) cv_set_flag(CV_PIPE_MTE2, CV_PIPE_V, 0);
        cv_wait_flag(CV_PIPE_MTE2, CV_PIPE_V, 0);
        cv_muls(tile, tile, 2, cv_count(64));
        if (!strcmp(given[1], "race")) continue;
        cv_set_flag(CV_PIPE_V, CV_PIPE_MTE2, 0);
        cv_wait_flag(CV_PIPE_V, CV_PIPE_MTE2, 0);
    }
    cv_barrier(CV_PIPE_MTE3);
}
int main(int count, char **words) {
    static float values[12288];
    for (given = words + 1; given < words + count; given += 4) {
        cv_launch *launch = cv_launch_new(given[0]);
        x = cv_input(launch, "x", values, CV_FLOAT, 1, 12288);
        cv_launch_run(launch, kernel, NULL, CV_VECTOR, atoi(given[2]));
        cv_launch_free(launch);
    }
}
"""
COPY_LINE, SET_LINE, WAIT_LINE = 10, 11, 12
FILE_NAME = "<!--<img src=x.png>'\x1b.c"


class Browser:
    def __init__(self, path, folder):
        commands, self.commands = os.pipe()
        self.answers, answers = os.pipe()
        flags = [
            "--headless",
            "--no-sandbox",  # which it cannot have as root, or in most containers
            "--disable-gpu",
            "--disable-dev-shm-usage",
            "--disable-background-networking",
            "--disable-component-update",
            "--host-resolver-rules=MAP * ~NOTFOUND",
            "--remote-debugging-pipe",
            f"--user-data-dir={folder}",
        ]
        # It listens on descriptor 3 and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 0</dev/null 1>&2', "sh", path, *flags],
            stdin=commands,
            stdout=answers,
        )
        os.close(commands)
        os.close(answers)
        self.unread, self.events, self.calls, self.session = b"", [], 0, {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in ("Page", "Network", "Runtime", "Log"):
            self.call(f"{domain}.enable")

    def close(self):
        os.close(self.commands)
        try:
            self.process.wait(30)
        finally:
            self.process.kill()
            os.close(self.answers)

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.answers], [], [], 60)[0], "Chromium does not answer"
            more = os.read(self.answers, 1 << 20)
            assert more, "Chromium has ended"
            self.unread += more
        message, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **parameters):
        self.calls += 1
        message = {"id": self.calls, "method": method, "params": parameters, **self.session}
        os.write(self.commands, json.dumps(message).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path, width=1200, height=1200, scheme="light"):
        self.call(
            "Emulation.setDeviceMetricsOverride",
            width=width,
            height=height,
            deviceScaleFactor=1,
            mobile=False,
        )
        features = [{"name": "prefers-color-scheme", "value": scheme}]
        self.call("Emulation.setEmulatedMedia", features=features)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def value(self, expression):
        answer = self.call(
            "Runtime.evaluate", expression=expression, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def texts(self, selector):
        found = f"document.querySelectorAll({json.dumps(selector)})"
        return self.value(f"[...{found}].map((each) => each.textContent)")

    def text(self, selector):
        return "\n".join(self.texts(selector))

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=f"mouse{kind}", x=x, y=y, **more)

    def click(self, x, y):
        for kind in ("Pressed", "Released"):
            self.mouse(kind, x, y, button="left", clickCount=1)

    def choose_launch(self, index):
        self.value(
            f"Object.assign(document.querySelector('select'), {{selectedIndex: {index}}})"
            ".dispatchEvent(new Event('change'))"
        )

    def painted(self, colour):
        """The first run of the canvas's pixels in that colour of the page: left, right and y."""
        return self.value(
            """((name) => {
              const canvas = document.querySelector("canvas");
              const {left, top} = canvas.getBoundingClientRect(), {width, height} = canvas;
              const data = canvas.getContext("2d").getImageData(0, 0, width, height).data;
              const rgb = parseInt(getComputedStyle(canvas).getPropertyValue(name).slice(1), 16);
              const pixels = new DataView(data.buffer);
              const has = (i) => i < width * height && pixels.getUint32(4 * i) === rgb * 256 + 255;
              let first = 0, end;
              while (first < width * height && !has(first)) first++;
              for (end = first; has(end);) end++;
              return end > first && [left + first % width, left + end % width, top + first / width];
            })"""
            f"('--{colour}')"
        )


@pytest.fixture(scope="module")
def browser(sanitizers, tmp_path_factory):
    if sanitizers:
        pytest.skip("the page is the same under sanitizers")
    path = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if not path:
        pytest.skip("Chromium is not installed")
    browser = Browser(path, tmp_path_factory.mktemp("chromium"))
    yield browser
    browser.close()


@pytest.fixture(scope="module")
def program(cubevec, tmp_path_factory):
    folder = tmp_path_factory.mktemp("page")
    source = PROGRAM.encode().replace(b"@", HOSTILE.encode() + ODD_BYTES + b"\0!")
    (folder / FILE_NAME).write_bytes(source)
    subprocess.run([cubevec, "cc", "-w", FILE_NAME, "-o", "tiles"], cwd=folder, check=True)
    return folder / "tiles"


@pytest.fixture
def show(browser, cubevec, program, tmp_path):
    """Opens the page of some launches. Every page must fetch nothing and raise no error."""
    path = tmp_path / "page.html"

    def show(*launches, before=":", **window):
        words = [os.fsdecode(word) for launch in launches for word in launch.split(b"|")]
        command = ["sh", "-c", f'{before}; exec "$@"', "sh", program, *words]
        subprocess.run(
            [cubevec, "run", "--html", path, "--", *command], cwd=program.parent, timeout=120
        )
        path.read_bytes().decode()
        browser.open(path, **window)

    yield show
    browser.value("0")
    requests = browser.seen("Network.requestWillBeSent")
    assert [request["request"]["url"] for request in requests] == [path.as_uri()]
    assert not browser.seen("Runtime.exceptionThrown")
    assert not [log for log in browser.seen("Log.entryAdded") if log["entry"]["level"] == "error"]


def test_the_estimate_its_lines_and_the_memory(browser, show):
    show(b"twice|right|2|4")
    assert "Estimated time" in browser.text("#estimate")
    assert "vector MTE2" in browser.texts("#estimate .figure")
    assert "cv_copy(tile, x" in browser.texts("#critical_path .line")[0]
    assert f":{WAIT_LINE} vector V: wait, for vector MTE2" in browser.texts("#stalls .line")[0]
    assert "cv_barrier(CV_PIPE_MTE3)" in browser.text("#needless_sync")
    assert "UB 96 KiB of 192 KiB (50%)" in browser.text("#memory")
    assert browser.value(
        "[...document.querySelectorAll('.map > div')].map(({style}) => [style.left, style.width])"
    ) == [["0%", "25%"], ["25%", "12.5%"], ["37.5%", "12.5%"]]
    assert not browser.texts("select, #findings, .notice")


def test_the_timeline_answers_a_hover_and_a_click(browser, show):
    show(b"twice|right|2|4")
    left, right, y = browser.painted("MTE2")
    assert browser.painted("V") and not browser.painted("M")
    browser.mouse("Moved", (left + right) / 2, y + 5)
    browser.value("new Promise(requestAnimationFrame)")
    assert "cv_copy(tile, x" in browser.text(".tip")
    browser.click((left + right) / 2, y + 5)
    assert browser.text("#chosen .named span") == str(COPY_LINE)
    assert "cv_copy(tile, x" in browser.text("#chosen .named")
    assert "on vector 0 MTE2, block 0" in browser.text("#chosen")
    assert "releases vector 0 V" in browser.text("#chosen")
    assert browser.painted("text")[2] < y - 5, "the arrow reaches the row above"
    # That row is V, which stalls meanwhile.
    browser.click((left + right) / 2, y - 10)
    assert browser.text("#chosen .named span") == str(WAIT_LINE)
    assert "stalls" in browser.text("#chosen")
    browser.value("document.querySelector('#chosen button').click()")
    assert browser.text("#chosen .named span") == str(SET_LINE)


def test_a_line_of_the_profile_leads_to_its_steps(browser, show):
    show(b"twice|right|1|4")
    browser.value("document.querySelector('#critical_path button').click()")
    assert browser.text("#chosen .named span") == str(COPY_LINE)
    assert browser.painted("MTE2") and not browser.painted("V"), "other lines are dimmed"


def test_the_timeline_zooms_and_pans(browser, show):
    show(b"twice|right|1|4")
    left, right, y = browser.painted("MTE2")
    control = 2
    browser.mouse("Wheel", left, y, deltaX=0, deltaY=-120, modifiers=control)
    browser.value("new Promise(requestAnimationFrame)")
    zoomed = browser.painted("MTE2")
    assert zoomed[0] == pytest.approx(left, abs=2) and zoomed[1] - left > 1.5 * (right - left)
    browser.mouse("Pressed", 600, y, button="left", clickCount=1)
    browser.mouse("Moved", 560, y, button="left")
    browser.mouse("Released", 560, y, button="left", clickCount=1)
    assert browser.painted("MTE2")[1] == pytest.approx(zoomed[1] - 40, abs=2)
    assert not browser.texts("#chosen .source")


def test_users_text_stays_text(browser, show):
    show(HOSTILE.encode() + b"|race|1|2", b"\x01" + ODD_BYTES + b"|right|1|1")
    assert browser.text("h1") == HOSTILE and HOSTILE in browser.value("document.title")
    assert HOSTILE in browser.text("#findings h3")
    assert HOSTILE in browser.texts("#memory b")
    assert f"/* {HOSTILE}{ODD_SHOWN}\ufffd! */" in browser.text("#findings .named")
    assert FILE_NAME.replace("\x1b", "\u241b") in browser.text("#findings")
    assert not browser.texts("img") and len(browser.texts("script")) == 1 + 2 * 2
    browser.choose_launch(1)
    assert browser.text("h1") == "\u2401" + ODD_SHOWN


def test_the_policy_refuses_markup_and_requests(browser, cubevec, tmp_path):
    path = tmp_path / "page.html"
    subprocess.run([cubevec, "run", "--html", path, "--", "true"], check=True)
    browser.open(path)
    assert "TrustedHTML" in browser.value(
        "try { document.body.innerHTML = '<b>' } catch (error) { error.message }"
    )
    refused = browser.value(
        """new Promise((resolve) => {
          addEventListener("securitypolicyviolation", ({effectiveDirective: directive}) =>
            directive.endsWith("-src") && resolve(directive));
          new Image().src = "x.png";
        })"""
    )
    assert refused == "img-src"


def test_the_chooser_opens_at_the_first_error(browser, show):
    show(b"good|right|1|1", b"stuck|deadlock|1|1", b"refused|right|0|1")
    assert len(browser.texts("option")) == 3 and browser.text("h1") == "stuck"
    assert "error[deadlock]" in browser.text("#findings h3")
    assert f"{WAIT_LINE}cv_wait_flag" in browser.text("#findings .named")
    assert "did not run to its end" in browser.text(".notice")
    assert "vector 0 MTE2" in browser.text("#progress") and "UB 96 KiB" in browser.text("#memory")
    assert not browser.texts("canvas, #estimate")
    browser.choose_launch(2)
    assert "blocks, not 0" in browser.text("#findings")
    assert "did not run," in browser.text(".notice")
    browser.choose_launch(0)
    assert browser.painted("MTE2") and not browser.texts("#findings")


@pytest.mark.parametrize("option", ["--check=none", "--skip-arithmetic"])
def test_a_launch_that_was_not_checked_does_not_look_clean(browser, show, option):
    show(b"racing|race|1|4", before=f'CUBEVEC_OPTIONS="$CUBEVEC_OPTIONS {option}"')
    assert browser.text("header .warning") == "not checked"
    assert "no checks were run" in browser.text("#estimate")


def test_no_launch(browser, show):
    show()
    assert browser.text("main") == "No kernel was launched."


def test_a_long_timeline_is_cut(browser, show):
    show(b"wide|right|3|6000", b"long|right|1|17000")
    assert "2 of 3 blocks." in browser.text("#timeline .notice")
    browser.choose_launch(1)
    assert "1 of 1 block, for the first" in browser.text("#timeline .notice")
    assert browser.painted("MTE2")


def test_a_long_page_leaves_timelines_out(browser, show):
    # Spaces stand for the earlier launches, in a block that the browser need not lay out.
    spaces = f"printf '<script type=text/plain>%{32 << 20}s</script>%16s' '' ''"
    first = f'"$1" first right 1 1; {spaces} >> "$CUBEVEC_GATHER/html"'
    show(b"late|race|1|2", before=first)
    assert "timeline is left out" in browser.text(".notice") and not browser.texts("canvas")
    assert browser.texts("#estimate") and "cv_copy" in browser.text("#findings")


def test_a_full_page_says_so_once_and_stops_growing(cubevec, program, tmp_path):
    path, full = tmp_path / "page.html", 64 << 20  # a hole stands for the earlier launches
    subprocess.run([cubevec, "run", "--html", path, "--", "true"])
    size = path.stat().st_size + full - 100
    script = f'truncate -s {size} "$CUBEVEC_GATHER/html" && "$0" last right 1 1 lost right 1 1'
    subprocess.run([cubevec, "run", "--html", path, "--", "sh", "-c", script, program])
    with path.open("rb") as file:
        file.seek(full - 1000)
        end = file.read()
    assert b'"last"' in end and b'"lost"' not in end
    assert end.count(b"This page is full") == 1 and end.endswith(b"</html>\n")


@pytest.mark.parametrize(("scheme", "is_dark"), [("light", False), ("dark", True)])
def test_a_narrow_window_in_each_scheme(browser, show, scheme, is_dark):
    show(b"long_name_" * 6 + b"|race|2|4", b"other|right|1|1", width=360, scheme=scheme)
    assert browser.value("document.documentElement.scrollWidth") <= 360
    assert browser.painted("MTE2")
    red = browser.value("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(red) < 64) == is_dark
