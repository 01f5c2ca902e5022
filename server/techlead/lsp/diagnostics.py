"""Marks as diagnostics, pushed to the editor or pulled by it."""

from collections.abc import Mapping
from operator import attrgetter

from lsprotocol import types

from techlead.core.document import Span
from techlead.core.review import Reviewed
from techlead.lsp.buffers import Buffers
from techlead.lsp.editor import Editor, as_text
from techlead.lsp.marks import Mark, MarkedText, bare_lines
from techlead.lsp.uris import uri_near

SOURCE = "Tech Lead"
PROPOSED = "In the proposed change: "
_REVIEW, _BUGS = "review", "bugs"
_SEVERITIES = {
    "error": types.DiagnosticSeverity.Error,
    "warning": types.DiagnosticSeverity.Warning,
}
_BUILT_IN_LINKS = {"zen": "https://peps.python.org/pep-0020/"}


class Diagnostics:
    """The diagnostics on show.

    Each owner, such as a run, has its own marks, and cannot erase those of another.
    """

    def __init__(self, editor: Editor, buffers: Buffers) -> None:
        self._editor = editor
        self._buffers = buffers
        self._by_owner: dict[str, dict[str, MarkedText]] = {}
        self._shown: dict[str, dict[Mark, types.Diagnostic]] = {}
        self._pushed: set[str] = set()
        self.editor_shows_ruff = False

    def put(self, owner: str, by_uri: Mapping[str, MarkedText]) -> None:
        """Replace all the marks of `owner`."""
        earlier = self._by_owner.pop(owner, {})
        if by_uri:
            self._by_owner[owner] = dict(by_uri)
        for uri in {*earlier, *by_uri}:
            self.update(uri)

    def put_verdict(self, verdict: Reviewed, near: str) -> None:
        """Replace the review's marks on the lines that were judged, and keep its others."""
        document = verdict.document
        uri = self._buffers.uri_of(document.path, near)
        if document.version is not None and self._buffers.get(uri) is None:
            return  # It was closed meanwhile.
        by_uri = self._by_owner.setdefault(_BUGS if verdict.is_for_bugs else _REVIEW, {})
        earlier = by_uri[uri].follow_to(bare_lines(document.text)) if uri in by_uri else []
        marks = [mark for mark in earlier if mark.line not in verdict.span]
        marks += map(Mark.of, verdict.findings)
        if marks != earlier:
            by_uri[uri] = MarkedText(document.text, marks, shows_closed=True)
            self.update(uri)

    def clear(self, owner: str) -> None:
        self.put(owner, {})

    def close(self, uri: str) -> None:
        for by_uri in self._by_owner.values():
            by_uri.pop(uri, None)
        self.update(uri)

    def shown(self, uri: str, lines: Span | None = None) -> dict[Mark, types.Diagnostic]:
        shown = self._shown.get(uri, {})
        return {
            mark: diagnostic
            for mark, diagnostic in shown.items()
            if lines is None or mark.span.overlaps(lines)
        }

    def update(self, uri: str) -> None:
        """Show the marks on `uri`, where they belong in its present text."""
        buffer = self._buffers.get(uri)
        texts = [by_uri[uri] for by_uri in self._by_owner.values() if uri in by_uri]
        texts = [text for text in texts if buffer or text.shows_closed]
        found: dict[Mark, types.Diagnostic] = {}
        if texts:
            lines = bare_lines(buffer.document.text) if buffer else texts[0].lines
            for mark in (mark for text in texts for mark in text.follow_to(lines)):
                if not self._is_shown_already(mark, found):
                    found[mark] = self._diagnostic(mark, lines, buffer.mark if buffer else "", uri)
        earlier = self._shown.pop(uri, {})
        if found:
            self._shown[uri] = found
        # A client asks only about open files.
        is_pulled = buffer is not None and self._editor.capabilities.pulls_only
        pushed = [] if is_pulled else list(found.values())
        if pushed or uri in self._pushed:
            self._editor.publish(uri, buffer.version if buffer else None, pushed)
        (self._pushed.add if pushed else self._pushed.discard)(uri)
        if is_pulled and list(found.values()) != list(earlier.values()):
            self._editor.ask_to_pull_diagnostics()

    def _is_shown_already(self, mark: Mark, found: Mapping[Mark, types.Diagnostic]) -> bool:
        if mark.is_from_ruff and mark.proposal is None and self.editor_shows_ruff:
            return True
        same = attrgetter("line", "columns", "rule", "message", "proposal")
        return not mark.finding and same(mark) in map(same, found)

    def _diagnostic(self, mark: Mark, lines: list[str], bom: str, uri: str) -> types.Diagnostic:
        def position(line: int, index: int) -> types.Position:
            before = (bom if line == 0 else "") + lines[line][:index]
            return types.Position(line, self._editor.capabilities.codec.width(before))

        text, finding = lines[mark.line], mark.finding_now
        first, last = mark.columns or (len(text) - len(text.lstrip()), len(text))
        start = finding.start if finding else (mark.line, first)
        end = finding.end if finding else (mark.line, last)
        diagnostic = types.Diagnostic(
            range=types.Range(position(*start), position(*end)),
            message=as_text(PROPOSED + mark.message if mark.proposal else mark.message),
            severity=_SEVERITIES[mark.severity],
            code=mark.rule,
            source=SOURCE,
            data={"techleadProposal": mark.proposal} if mark.proposal else None,
        )
        link = _BUILT_IN_LINKS.get(mark.rule)
        if finding and finding.defined_at:
            file, at = (
                uri_near(finding.defined_at[0], uri),
                types.Position(finding.defined_at[1], 0),
            )
            link = f"{file}#L{at.line + 1}"
            where = types.Location(file, types.Range(at, at))
            diagnostic.related_information = [
                types.DiagnosticRelatedInformation(where, as_text(finding.rule_text or mark.rule))
            ]
        diagnostic.code_description = types.CodeDescription(link) if link else None
        return diagnostic


def proposal_of(data: object) -> str | None:
    """From a diagnostic's `data`, the run whose unapplied change it is about, if any."""
    run = data.get("techleadProposal") if isinstance(data, dict) else None
    return run if isinstance(run, str) else None
