"""A project laid out for running, with a pending change in place of the files on disk."""

import asyncio
import compileall
import contextlib
import functools
import os
import shutil
import stat
import sys
import tempfile
import time
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from techlead.core.errors import InputError
from techlead.core.trust import Trust
from techlead.sandbox import readable, saved_runs
from techlead.sandbox.backend import SCRIPTS, Backend, Policy
from techlead.sandbox.limits import Finished, Limits
from techlead.sandbox.mirror import STAGE_PREFIX, Mirror, remove_tree
from techlead.sandbox.output import Concealer, without_escape_codes
from techlead.sandbox.process import run_process
from techlead.sandbox.readable import real
from techlead.workspace.interpreter import Interpreter
from techlead.workspace.walk import walk

_DEFAULT_LIMITS = Limits()
_NEEDED_ON_WINDOWS = ("SYSTEMROOT", "SYSTEMDRIVE", "COMSPEC", "PATHEXT", "WINDIR")


class Sandbox:
    def __init__(
        self, root: Path, interpreter: Interpreter, backend: Backend, trust: Trust
    ) -> None:
        self.root = real(root)
        self.interpreter = interpreter
        self.backend = backend
        self.trust = trust
        self.description = backend.description

    @property
    def is_sealed(self) -> bool:
        """Whether a run can neither reach nor be given anything outside its stage."""
        trust = self.trust
        return self.backend.protects_files and not (trust.ports or trust.paths or trust.variables)

    def closed(self) -> "Sandbox":
        """The same without its ports, so that no database is sent made-up inputs."""
        return Sandbox(self.root, self.interpreter, self.backend, replace(self.trust, ports=()))

    @contextlib.asynccontextmanager
    async def stage(self, files: Mapping[Path, str | None]) -> AsyncIterator["Stage"]:
        """The project with these files replaced, or absent where the text is None.

        Secret files, and files outside the project, are ignored.
        """
        try:
            folder = real(Path(tempfile.mkdtemp(prefix=STAGE_PREFIX)))
        except OSError as error:
            raise _cannot_stage(error) from error
        building = asyncio.ensure_future(asyncio.to_thread(Stage, self, folder, files))
        try:
            try:
                stage = await asyncio.shield(building)
            except OSError as error:
                raise _cannot_stage(error) from error
            yield stage
        finally:
            await asyncio.shield(_clean_up(folder, building))


async def _clean_up(folder: Path, building: "asyncio.Future[Stage]") -> None:
    # A thread cannot be cancelled, and would go on writing into what is being removed.
    await asyncio.gather(building, return_exceptions=True)
    await asyncio.to_thread(remove_tree, folder)


def _cannot_stage(error: OSError) -> InputError:
    return InputError(
        f"Cannot copy the project to a temporary folder ({error.strerror}): "
        "make room there, or set TMPDIR to another."
    )


class Stage:
    def __init__(self, sandbox: Sandbox, folder: Path, files: Mapping[Path, str | None]) -> None:
        self._sandbox, self._folder, self._key = sandbox, folder, ""
        # The name is kept, since the root may itself be a package.
        self.root = folder / "project" / (sandbox.root.name or "root")
        """The staged project, and the working folder of runs."""
        self.scratch = folder / "scratch"
        """For scripts, orders and reports. Runs can write here, so read with `read_report`."""
        self._home, self._temporary, self._boot = folder / "home", folder / "tmp", folder / "boot"
        writable = (self.scratch, self._home, self._temporary, folder / "shm")
        for subfolder in (*writable, self._boot):
            subfolder.mkdir()
        trust, interpreter = sandbox.trust, sandbox.interpreter
        # A path that has become a link since, perhaps by a checkout, is not what was granted.
        granted = [path for path in trust.paths if real(path) == path]
        mirror = self._mirror = Mirror(
            sandbox.root, self.root, folder / "linked", can_link=sandbox.backend.protects_files
        )
        mirror.fill(files, granted)
        self.is_complete = mirror.is_complete
        """False if the project is so large that some of its files were left out."""
        installed = readable.interpreter_paths(interpreter, sandbox.root)
        places = (sandbox.root, self.root, folder, *installed, *_windows_prefixes(interpreter))
        (self._boot / "places").write_bytes(b"\0".join(map(os.fsencode, places)))
        shutil.copyfile(SCRIPTS / "redirect.py", self._boot / "sitecustomize.py")
        self._variables = {name: os.environ[name] for name in trust.variables if name in os.environ}
        self._concealer = Concealer(self._variables)
        # If the root is a package, Python lists the folder above to import it.
        own = (self._boot, self.root.parent)
        self._policy = Policy(
            python=interpreter.path,
            project=sandbox.root,
            mirror=self.root,
            shared_memory=folder / "shm",
            readable=(*readable.system_paths(sandbox.root), *installed, *granted, *own),
            writable=(self.root, *writable),
            links=(*readable.interpreter_links(interpreter), interpreter.prefix / "lib64"),
            linked_files=mirror.linked_files,
            ports=trust.ports,
        )

    def install(self, package: Path, name: str) -> None:
        """Copy a package of our own to `name` in `scratch`."""
        shutil.copytree(_compiled(package), self.scratch / name, dirs_exist_ok=True)

    def path_of(self, real: Path) -> Path:
        """The staged copy of a real path. Beyond the root's parent, a path stays as it is."""
        project = self._sandbox.root
        for path in (real, readable.real(real)):
            if path.is_relative_to(project):
                return self.root / path.relative_to(project)
        return self.root.parent if real == project.parent else real

    def real_path(self, staged: str | Path) -> Path | None:
        """The project's file that a run means by this path, which may be relative to the root."""
        path = Path(os.path.normpath(self.root / staged))
        if not path.is_relative_to(self.root):
            return None
        return self._sandbox.root / path.relative_to(self.root)

    def unstage(self, text: str) -> str:
        """Text from a run, fit to show: plain, with relative names, and no granted value."""
        text = without_escape_codes(text)
        text = text.replace(f"{self.root}{os.sep}", "").replace(str(self.root), ".")
        return self._concealer.conceal(text.encode(errors="replace")).decode(errors="replace")

    def read_report(self, name: str, limit: int = 8_000_000) -> bytes | None:
        """A regular file in `scratch`. None if it is missing, too large, or anything else."""
        path = self.scratch / name
        flags = sum(getattr(os, flag, 0) for flag in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))
        if real(path) != path or not path.is_relative_to(self.scratch):
            return None
        try:
            with open(path, "rb", opener=lambda file, _: os.open(file, flags)) as report:
                if not stat.S_ISREG(os.fstat(report.fileno()).st_mode):
                    return None
                data = report.read(limit + 1)
        except OSError:
            return None
        return data if len(data) <= limit else None

    async def run(
        self,
        arguments: Sequence[str],
        limits: Limits = _DEFAULT_LIMITS,
        *,
        import_from: Sequence[Path] = (),
    ) -> Finished:
        """Run any command. `python` is the project's interpreter.

        The staged copies of the real folders in `import_from` lead sys.path.
        """
        command = list(arguments)
        if command[0] == "python":
            command[0] = str(self._sandbox.interpreter.path)
        environment = self._environment(import_from)
        if sys.platform == "win32":
            # There the program is looked up on our own PATH, not on the one that is passed.
            command[0] = shutil.which(command[0], path=environment["PATH"]) or command[0]
        async with self._sandbox.backend.launch(command, self._policy) as launch:
            return await run_process(launch, self.root, environment, limits, self._concealer)

    async def run_or_reuse(
        self,
        arguments: Sequence[str],
        limits: Limits,
        report: str,
        *,
        import_from: Sequence[Path] = (),
    ) -> Finished:
        """As `run`, but an earlier run of just the same may stand for this one.

        Of what that wrote, only the file `report` in `scratch` is put back. Nothing else may have
        run on this stage.
        """
        if not self._sandbox.is_sealed:
            return await self.run(arguments, limits, import_from=import_from)

        async def run() -> saved_runs.SavedRun:
            started = time.time()
            finished = await self.run(arguments, limits, import_from=import_from)
            written = self.read_report(report)
            return saved_runs.SavedRun(started, str(self._folder), finished, written)

        self._key = await asyncio.to_thread(self._key_of, arguments, import_from)
        saved = await saved_runs.run_once(self._key, self._sandbox.interpreter, run)
        if saved.folder != str(self._folder):
            saved = saved.moved_to(str(self._folder))
            if saved.report is not None:
                (self.scratch / report).write_bytes(saved.report)
        return saved.finished

    def forget_run(self) -> None:
        """Keep the result of `run_or_reuse` from being used again."""
        if self._key:
            saved_runs.forget(self._key)

    def _key_of(self, arguments: Sequence[str], import_from: Sequence[Path]) -> str:
        given = sorted(
            path
            for top in (self.scratch, self._boot)
            for folder in walk(top, lambda inner: inner.name == "__pycache__")
            for path in folder.files()
        )
        command = (self._sandbox.backend.name, arguments, self._environment(import_from), given)
        parts = (os.fsencode(str(command)), *map(Path.read_bytes, given))
        anywhere = (part.replace(os.fsencode(self._folder), b"") for part in parts)
        return saved_runs.key_of((self._mirror.fingerprint(), *anywhere), self._sandbox.interpreter)

    def _environment(self, import_from: Sequence[Path]) -> dict[str, str]:
        environment = {
            "PATH": "/usr/local/bin:/usr/bin:/bin",
            "HOME": str(self._home),
            "LANG": "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8",
            "NO_COLOR": "1",
            "PYTHONHASHSEED": "0",
            "PYTHONIOENCODING": "utf-8",
            # What was printed before a limit struck is often the clue.
            "PYTHONUNBUFFERED": "1",
            **dict.fromkeys(("TMPDIR", "TEMP", "TMP"), str(self._temporary)),
        }
        if sys.platform == "win32":
            environment |= {name: os.environ.get(name, "") for name in _NEEDED_ON_WINDOWS}
            environment["PATH"] = str(Path(environment["SYSTEMROOT"], "System32"))
            environment["USERPROFILE"] = str(self._home)
        environment |= self._variables
        leading = {
            "PATH": [self._sandbox.interpreter.path.parent],
            "PYTHONPATH": [self._boot, *map(self.path_of, import_from)],
        }
        for name, folders in leading.items():
            entries = (*map(str, folders), environment.get(name))
            environment[name] = os.pathsep.join(filter(None, entries))
        return environment


@functools.cache
def _compiled(package: Path) -> Path:
    """Its bytecode saves each run compiling it, if the interpreters are of one version.

    The server imports little of it, and not every installer compiles.
    """
    compileall.compile_dir(package, quiet=2)
    return package


def _windows_prefixes(interpreter: Interpreter) -> list[Path]:
    """The folders that an environment has only on Windows."""
    names = ("Lib", "DLLs", "Scripts") if sys.platform == "win32" else ()
    return [real(interpreter.prefix / name) for name in names]
