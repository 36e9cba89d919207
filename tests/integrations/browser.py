"""A headless Chromium that can reach nothing but this machine."""

import contextlib
import shutil

from playwright.sync_api import sync_playwright


@contextlib.contextmanager
def page():
    program = next(filter(None, map(shutil.which, ["chromium", "google-chrome", "chromium-browser"])))
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program, args=["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"])
        opened = browser.new_page(viewport={"width": 1200, "height": 700})
        opened.set_default_timeout(90_000)
        yield opened
        browser.close()
