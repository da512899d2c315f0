"""Saved pages in a headless Firefox, which `make test-browser` installs."""

import os
from pathlib import Path

import numpy as np
import pytest
from selenium import webdriver

import hitrate

NAMES = [
    "<script>document.title = 'run'</script>",
    '"><img src=x onerror="document.title = 1">',
    "</style></svg><b>猫</b> &amp; $x^2$",
]
TITLE = "</title><i>Fish & chips</i>"
INSPECT = """
const picture = document.querySelector("img");
return {
    title: document.title,
    heading: document.querySelector("h1").innerText,
    text: document.body.innerText,
    foreign: document.querySelectorAll("script, b, i, a, link, iframe, svg").length,
    pictures: [...document.images].map(each => each.complete && each.naturalWidth > 300),
    is_inline: picture.src.startsWith("data:"),
    fetched: performance.getEntriesByType("resource").map(each => each.name),
    overflow: document.documentElement.scrollWidth - document.documentElement.clientWidth,
};
"""


@pytest.fixture(scope="module")
def browser():
    programs = Path(os.environ["BROWSER_PREFIX"]) / "bin"
    options = webdriver.FirefoxOptions()
    options.add_argument("-headless")
    options.binary_location = str(programs / "FirefoxApp" / "firefox")
    libraries = {**os.environ, "LD_LIBRARY_PATH": str(programs.parent / "lib")}
    service = webdriver.FirefoxService(str(programs / "geckodriver"), env=libraries)
    with webdriver.Firefox(options, service) as driver:
        driver.set_window_size(700, 900)
        yield driver


def results():
    random = np.random.default_rng(0)
    labels = random.integers(3, size=300)
    a, b, c = random.normal(size=(3, 300, 3)) + 2 * np.eye(3)[labels]
    by = np.array(NAMES)[np.arange(300) % 3]
    return {
        "report": hitrate.evaluate(
            labels, a, classes=NAMES, confusion=True, scores="logits", by=by
        ),
        "comparison": hitrate.compare(labels, a, b, scores="logits", names=NAMES[1:]),
        "ranking": hitrate.rank(labels, dict(zip(NAMES, (a, b, c), strict=True))),
    }


@pytest.mark.parametrize("kind", ["report", "comparison", "ranking"])
def test_a_page_has_its_title_names_and_plots_and_loads_nothing(browser, tmp_path, kind):
    results()[kind].save(path := tmp_path / "page.html", title=TITLE)
    browser.get(path.as_uri())
    page = browser.execute_script(INSPECT)
    assert (page["title"], page["heading"]) == (TITLE, TITLE)
    assert all(name in page["text"] for name in NAMES[1:])
    assert (page["foreign"], page["fetched"], page["overflow"]) == (0, [], 0)
    assert (page["pictures"], page["is_inline"]) == ([True], True)
