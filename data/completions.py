"""completions.py PTOP SHELL: prints the completions for bash, zsh or fish.

They are made from the program's --help, so that they always match its options.
"""

import re
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

# What completes a value, by its name in the help. The templates define each kind.
KINDS = {"FILE": "file", "DIR": "folder", "PID": "process", "TID": "process", "EVENT": "event"}
# The help of these values is a list of them.
LISTED = ("MODE", "NAME", "VIEW", "FORMAT", "KEY")
SCREENS = "screens"


@dataclass
class Option:
    spellings: list[str]
    value: str
    help: str
    choices: list[str]

    @property
    def kind(self) -> str:
        return KINDS.get(self.value, "text")


@dataclass
class Command:
    name: str
    help: str
    options: list[Option]


def read_help(ptop: str, *command: str) -> str:
    text = subprocess.check_output([ptop, *command, "--help"], text=True)
    return re.sub(r"\n {12,}", " ", text)


def choices_in(help_text: str, command: str) -> list[str]:
    general, *special = re.split(r"; for (\w+): ", help_text)
    listed = dict(zip(special[::2], special[1::2])).get(command, general)
    return re.split(r", | or ", re.sub(r"\[.*?\]| \(.*?\)", "", listed))


def options_in(text: str, command: str) -> list[Option]:
    options = []
    row = r"^  (?:(-\w),|   ) (--[\w-]+)(?: ([A-Z]+)\S*)? +(.*)$"
    for letter, name, value, help_text in re.findall(row, text, re.M):
        choices = choices_in(help_text, command) if value in LISTED else []
        options.append(Option([name, letter] if letter else [name], value, help_text, choices))
    return options


def read_commands(ptop: str) -> list[Command]:
    overview = read_help(ptop)
    commands = [
        Command(name, help_text, options_in(read_help(ptop, name), name))
        for name, help_text in re.findall(r"^  ptop ([a-z]+)\b.*?  +(.*)$", overview, re.M)
    ]
    # The overview lists every command's options, so ptop is asked which the screens take.
    options = [option for option in options_in(overview, SCREENS) if is_taken(ptop, option)]
    return [*commands, Command(SCREENS, "", options)]


def is_taken(ptop: str, option: Option) -> bool:
    command = [ptop, option.spellings[0], *(["1"] if option.value else []), "--help"]
    return "does not take" not in subprocess.run(command, capture_output=True, text=True).stderr


def quote(text: str) -> str:
    return "'" + text.replace("'", "'\\''") + "'"


def for_bash(command: Command) -> list[str]:
    spellings = " ".join(word for option in command.options for word in option.spellings)
    lines = [f"\t{command.name})", f"\t\toptions={quote(spellings)}", "\t\tcase $option in"]
    for option in command.options:
        action = f"choices={quote(' '.join(option.choices))}"
        if option.value:
            lines.append(f"\t\t{' | '.join(option.spellings)}) kind={option.kind} {action} ;;")
    return [*lines, "\t\tesac", "\t\t;;"]


def for_zsh(command: Command) -> list[str]:
    lines = [f"\t{command.name}) specs=("]
    for option in command.options:
        help_text = re.sub(r"([][:$])", r"\\\1", option.help)
        action = f"({' '.join(option.choices)})" if option.choices else f"_ptop_{option.kind}"
        for word in option.spellings:
            joiner = "=" if word.startswith("--") else "+"
            spec = f"{word}{joiner}[{help_text}]:{option.value.lower()}:{action}"
            lines.append("\t\t" + quote("*" + (spec if option.value else f"{word}[{help_text}]")))
    return [*lines, "\t) ;;"]


def for_fish(command: Command) -> list[str]:
    lines = []
    if command.name != SCREENS:
        lines.append(f"complete -c ptop -n __ptop_first -a {command.name} -d {quote(command.help)}")
    for option in command.options:
        words = ["complete -c ptop -n", quote(f"__ptop_in {command.name}")]
        for word in option.spellings:
            words += ["-l" if word.startswith("--") else "-s", word.lstrip("-")]
        if option.kind == "file":
            words.append("-rF")
        elif option.value:
            words += ["-xa", quote(" ".join(option.choices) or f"(__ptop_{option.kind})")]
        lines.append(" ".join([*words, "-d", quote(option.help)]))
    return lines


def main() -> None:
    ptop, shell = sys.argv[1:]
    commands = read_commands(ptop)
    named = commands[:-1]
    write = {"bash": for_bash, "zsh": for_zsh, "fish": for_fish}[shell]
    parts = {
        "COMMANDS": " ".join(command.name for command in named),
        "DESCRIBED": " ".join(quote(f"{command.name}:{command.help}") for command in named),
        "OPTIONS": "\n".join(line for command in commands for line in write(command)),
    }
    template = Path(__file__).with_name(f"completion.{shell}.in").read_text()
    sys.stdout.write(re.sub(r"@([A-Z]+)@", lambda match: parts[match[1]], template))


if __name__ == "__main__":
    main()
