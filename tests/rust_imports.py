"""Finds which files of a Rust crate import which."""

import re
from collections.abc import Iterator
from pathlib import Path

# The path of a module from its crate's root, such as ("format", "xml").
Module = tuple[str, ...]

USE = re.compile(r"^\s*(pub(?:\(\w+\))? )?use ([^;]+);", re.MULTILINE)
USE_AT_TOP = re.compile(r"^(?:pub(?:\(\w+\))? )?use ([^;]+);", re.MULTILINE)
PATH_IN_CODE = re.compile(r"(?<![:\w$])[a-z_]+(?:::\w+)+")
INNERMOST_BRACES = re.compile(r"([\w:]*)\{([^{}]*)\}")


def paths_in(use: str) -> list[str]:
    """Spells out a `use`: `a::{b, c as d}` gives `a::b` and `a::c`."""

    def spell_out(braces: re.Match[str]) -> str:
        return ",".join(braces[1] + name.strip() for name in braces[2].split(",") if name.strip())

    while "{" in use:
        use = INNERMOST_BRACES.sub(spell_out, use)
    return [path.split(" as ")[0].strip() for path in use.split(",")]


def without_tests_and_comments(source: str) -> str:
    return re.sub(r"//.*", "", source.split("#[cfg(test)]\nmod tests {")[0])


class Crate:
    def __init__(self, source_folder: Path) -> None:
        self.code: dict[Module, str] = {}
        for file in source_folder.rglob("*.rs"):
            if file.stem not in ("main", "tests"):
                parts = file.relative_to(source_folder).with_suffix("").parts
                module = parts[:-1] if file.stem in ("lib", "mod") else parts
                self.code[module] = without_tests_and_comments(file.read_text(encoding="utf-8"))

    def imports(self) -> dict[Module, set[Module]]:
        """For each module, the others that define what it uses."""
        found = {module: {self.home(module, path) for path in self.used_paths(module)} for module in self.code}
        return {module: {home for home in homes if home not in (None, module)} for module, homes in found.items()}

    def used_paths(self, module: Module) -> Iterator[str]:
        """A name that the module only passes on with `pub use` does not count."""
        body = re.sub(r"mod \w+;", "", USE.sub("", self.code[module]))
        yield from PATH_IN_CODE.findall(body)
        words = set(re.findall(r"\w+", body))
        for is_public, use in USE.findall(self.code[module]):
            yield from (path for path in paths_in(use) if not is_public or path.split("::")[-1] in words)

    def home(self, module: Module, path: str) -> Module | None:
        """The module that defines what `path` names in `module`, or None if another crate does."""
        first = path.split("::")[0]
        if first not in ("crate", "super", "self") and (*module, first) not in self.code:
            return None
        for name in path.split("::"):
            if name == "crate":
                module = ()
            elif name == "super":
                module = module[:-1]
            elif (*module, name) in self.code:
                module = (*module, name)
            elif name != "self":
                return self.follow(module, name)
        return module

    def follow(self, module: Module, name: str) -> Module | None:
        """Where a name comes from that `module` has: from itself, unless it imports the name."""
        for use in USE_AT_TOP.findall(self.code[module]):
            for path in paths_in(use):
                if path.endswith(f"::{name}"):
                    return self.home(module, path)
        return module
