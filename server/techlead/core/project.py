"""A project's root, and the settings that its team shares."""

import hashlib
import shlex
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field, field_validator

from techlead.core.checks import CheckMode, CheckModes
from techlead.core.errors import InputError, suggestion
from techlead.core.rules import BUILT_IN_RULES, Rule
from techlead.core.settings_file import SettingsFile
from techlead.core.user_settings import UserSettings
from techlead.core.validation import StrictModel, WrongKeyError, validate
from techlead.core.wording import name_in


class TestsSettings(StrictModel):
    command: str | tuple[str, ...] = ()
    """Runs the tests, in place of those that Tech Lead finds. No shell reads it."""
    seconds: float = Field(default=60, gt=0, le=1800)
    """The longest that one run of the tests may take."""

    @field_validator("command")
    @classmethod
    def _as_words(cls, command: str | tuple[str, ...]) -> tuple[str, ...]:
        return tuple(shlex.split(command)) if isinstance(command, str) else command


class ProjectSettings(StrictModel):
    retries: int = Field(default=2, ge=0, le=10)
    """How often the model may try again after a failed check."""
    checks: CheckModes = CheckModes()
    tests: TestsSettings = TestsSettings()
    ignore: tuple[str, ...] = ()
    """Ids of rules that do not apply."""
    exclude: tuple[str, ...] = ()
    """Files that are never sent to a model, as patterns in the form of .gitignore."""
    rules: tuple[Rule, ...] = ()

    @field_validator("rules", mode="before")
    @classmethod
    def _complete_built_ins(cls, rules: object) -> object:
        """Let an entry with a built-in id give only the keys that it changes."""
        if not isinstance(rules, list):
            return rules
        return [
            {**BUILT_IN_RULES[rule["id"]].model_dump(), **rule}
            if isinstance(rule, dict) and str(rule.get("id")) in BUILT_IN_RULES
            else rule
            for rule in rules
        ]

    @property
    def all_rules(self) -> dict[str, Rule]:
        return BUILT_IN_RULES | {rule.id: rule for rule in self.rules}


@dataclass(frozen=True)
class Project:
    root: Path
    settings: ProjectSettings
    source: SettingsFile | None = field(default=None, compare=False, repr=False)

    def name_of(self, path: Path) -> str:
        """`path` as the team would write it: from the root, with forward slashes."""
        return name_in(self.root, path)

    def mode_of(self, check: str) -> CheckMode:
        mode: CheckMode = getattr(self.settings.checks, check)
        return mode

    @property
    def settings_digest(self) -> str:
        """A hash of the settings, which tells whether they have changed."""
        return hashlib.sha256(self.settings.model_dump_json().encode()).hexdigest()

    def excludes(self, path: Path) -> bool:
        return self._matches(self.settings.exclude, path)

    def rules_for(self, path: Path) -> list[Rule]:
        return [
            rule
            for rule in self.settings.all_rules.values()
            if rule.id not in self.settings.ignore
            and (not rule.paths or self._matches(rule.paths, path))
        ]

    def defined_at(self, rule: Rule) -> tuple[Path, int] | None:
        """The settings file and the line, from 0, of a rule that the team has written."""
        if self.source is None or rule not in self.settings.rules:
            return None
        return self.source.path, self.source.line_of(("rules", self.settings.rules.index(rule)))

    def _matches(self, patterns: tuple[str, ...], path: Path) -> bool:
        if not patterns:
            return False
        from pathspec import GitIgnoreSpec

        return GitIgnoreSpec.from_lines(patterns).match_file(self.name_of(path))


def find_root(folder: Path) -> Path:
    """The nearest folder, from `folder` up, that has a settings file or .git; else `folder`."""
    markers = ("techlead.toml", "pyproject.toml", ".git")
    for candidate in (folder, *folder.parents):
        if any((candidate / marker).exists() for marker in markers):
            return candidate
    return folder


def load_project(folder: Path) -> Project:
    """The project that `folder` is in. Its settings are read afresh, so edits apply at once."""
    require_text(folder)
    root = find_root(folder)
    source = SettingsFile.at(root)
    table, path = source.table, source.path
    if isinstance(table, dict) and (personal := table.keys() & UserSettings.model_fields.keys()):
        raise source.fault(
            f"`{min(personal)}` in {path} is a user setting, which a project cannot choose: "
            "move it to your own config file (`techlead doctor` shows where).",
            [min(personal)],
        )
    try:
        settings = validate(ProjectSettings, table, str(path))
    except WrongKeyError as error:
        raise source.fault(str(error), error.keys) from error
    _check_ids(settings, source)
    _check_patterns(settings.exclude, source, ("exclude",))
    for number, rule in enumerate(settings.rules):
        _check_patterns(rule.paths, source, ("rules", number, "paths"))
    return Project(root, settings, source)


def require_text(path: Path) -> None:
    """Refuse a path that is not valid text.

    No prompt, protocol message or undo record could hold it.
    """
    try:
        str(path).encode()
    except UnicodeEncodeError:
        raise InputError(
            f"The path {str(path)!a} is not text in this locale: set PYTHONUTF8=1, or rename it."
        ) from None


def _check_ids(settings: ProjectSettings, source: SettingsFile) -> None:
    ids = [rule.id for rule in settings.rules]
    for number, rule_id in enumerate(ids):
        if rule_id in ids[:number]:
            problem = f"two rules have the id `{rule_id}`, so rename one."
            message = f"Wrong `rules.{number}.id` in {source.path}: {problem}"
            raise source.fault(message, ("rules", number, "id"))
    for rule_id in settings.ignore:
        if rule_id not in settings.all_rules:
            remedy = suggestion(rule_id, settings.all_rules)
            message = f"Unknown rule `{rule_id}` under `ignore` in {source.path}: {remedy}"
            raise source.fault(message, ("ignore",))


def _check_patterns(
    patterns: tuple[str, ...], source: SettingsFile, keys: tuple[str | int, ...]
) -> None:
    for pattern in patterns:
        from pathspec import GitIgnoreSpec

        try:
            GitIgnoreSpec.from_lines([pattern])
        except ValueError as error:
            key, problem = ".".join(map(str, keys)), f"`{pattern}` is not a pattern"
            message = f"Wrong `{key}` in {source.path}: {problem}, so write it as in .gitignore."
            raise source.fault(message, keys) from error
