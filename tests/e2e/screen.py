"""Drives ptop in a tmux server of its own."""

import contextlib
import os
import shlex
import subprocess
import tempfile
from pathlib import Path

import harness

PROMPT = "shell>"


class Screen:
    """A terminal with a shell in it. Always wait for a text: nothing here waits by itself."""

    def __init__(self, folder):
        self.folder = folder

    def tmux(self, *arguments):
        environment = {**os.environ, "LC_ALL": "C.UTF-8"}
        for name in ("TMUX", "NO_COLOR", "LINES", "COLUMNS", "ENV"):
            environment.pop(name, None)
        command = [harness.need_program("tmux"), "-u", "-f", os.devnull]
        return subprocess.run(
            [*command, "-S", self.folder / "socket", *map(str, arguments)],
            capture_output=True,
            check=True,
            encoding="utf-8",
            errors="replace",
            env=environment,
            timeout=harness.PATIENCE,
        ).stdout

    def text(self, colours=False):
        return self.tmux("capture-pane", "-ep" if colours else "-p")

    def ask(self, variable):
        """One of tmux's formats, such as alternate_on."""
        return self.tmux("display-message", "-p", f"#{{{variable}}}").strip()

    def press(self, *keys):
        """Keys by tmux's names: "2", "Down", "Enter", "C-z"."""
        # Esc and a key straight after it can spell one longer key. Backspace does the same job.
        assert "Escape" not in keys[:-1], "wait for what Escape does, or use BSpace"
        self.tmux("send-keys", "--", *keys)

    def type(self, text):
        self.tmux("send-keys", "-l", "--", text)

    def click(self, x, y):
        self.type(f"\033[<0;{x + 1};{y + 1}M\033[<0;{x + 1};{y + 1}m")

    def resize(self, width, height):
        self.tmux("resize-window", "-x", width, "-y", height)

    def wait_until(self, condition, what):
        """Waits until `condition(text)` holds, and returns that text."""
        last = ""

        def holds():
            nonlocal last
            last = self.text()
            return condition(last)

        try:
            harness.wait_until(holds, what)
        except AssertionError as error:
            raise AssertionError(f"{error} on\n{last}") from None
        return last

    def wait_for(self, *texts):
        return self.wait_until(lambda text: all(part in text for part in texts), texts)

    def wait_for_line(self, *texts):
        """Waits for one line that holds all the texts, and returns it."""

        def find(text):
            return [line for line in text.splitlines() if all(part in line for part in texts)]

        return find(self.wait_until(find, f"a line with {texts}"))[0]

    def wait_without(self, gone):
        return self.wait_until(lambda text: gone not in text, f"no {gone}")

    def run(self, line):
        """Has the shell run a line, whose status `wait_for_exit` then gives."""
        (self.folder / "status").unlink(missing_ok=True)
        # The last job's shell may not have reached the end of its script, so leave it its file.
        (self.folder / "job").unlink(missing_ok=True)
        (self.folder / "job").write_text(f"{line}\necho $? > status.new; mv status.new status\n")
        self.press("sh job", "Enter")

    def start(self, *arguments, before=""):
        """Starts ptop. `before` is shell text, such as "NO_COLOR=1" or "cat file |"."""
        words = shlex.join(map(str, [harness.PTOP, *arguments]))
        self.run(f"""trap : INT; {before} sh -c 'echo $$ > pid; exec "$@"' - {words}""")

    def pid(self):
        """Of the ptop that is on the screen."""
        return int((self.folder / "pid").read_text())

    def wait_for_exit(self):
        self.wait_until(lambda _: (self.folder / "status").exists(), "the exit")
        return int((self.folder / "status").read_text())

    def quit(self):
        """Under a sanitiser, the status also tells of leaks."""
        self.press("q")
        assert self.wait_for_exit() == 0, self.text()


@contextlib.contextmanager
def terminal(width=100, height=30):
    with tempfile.TemporaryDirectory(prefix="ptop-", ignore_cleanup_errors=True) as folder:
        screen = Screen(Path(folder))
        shell = f"exec env TERM=screen-256color PS1='{PROMPT} ' sh -i"
        screen.tmux(
            *("set-option", "-g", "status", "off", ";"),
            *("set-option", "-g", "default-shell", "/bin/sh", ";"),
            *("new-session", "-d", "-x", width, "-y", height, "-c", folder, shell),
        )
        try:
            screen.wait_for(PROMPT)
            yield screen
        finally:
            with contextlib.suppress(subprocess.CalledProcessError):
                screen.tmux("kill-server")


@contextlib.contextmanager
def ptop(*arguments, width=100, height=30, before=""):
    """ptop on a terminal, with its first screen drawn. It must quit cleanly after the block."""
    with terminal(width, height) as screen:
        screen.start(*arguments, before=before)
        screen.wait_for(" quit")
        yield screen
        screen.quit()
