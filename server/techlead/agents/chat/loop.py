"""The agent's loop: plan, fill each tool's arguments, run it, remember, and plan again."""

import json
import textwrap
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from techlead.agents.chat.context import AgentContext
from techlead.core.answer import Step
from techlead.core.errors import BudgetError
from techlead.core.host import Progress
from techlead.core.user_settings import Role
from techlead.llm.messages import UnreadableReplyError
from techlead.llm.profile import ModelProfile
from techlead.prompts import render
from techlead.tools.context import ToolContext
from techlead.tools.errors import ToolError
from techlead.tools.tool import Tool

_NO_TOOL = "none"
_PLAN_TOKENS = 350
_ARGUMENT_TOKENS = 300


class Loop:
    """The agent's tool loop. It records its steps in `agent_context`."""

    def __init__(
        self,
        agent_context: AgentContext,
        tools: Mapping[str, Tool],
        context: ToolContext,
        *,
        profile: ModelProfile,
        calls_to_keep: int,
        on_change: Callable[[], None] = lambda: None,
        role: Role = "writer",
    ) -> None:
        self._agent_context, self._tools, self._context = agent_context, tools, context
        self._gateway = context.gateway
        self._most_plans, self._most_steps = profile.most_plans, profile.most_steps
        self._brevity: dict[str, Any] = {"maxLength": 100} if profile.rambles else {}
        self._calls_to_keep = calls_to_keep
        self._on_change, self._role = on_change, role
        self._calls_made: set[tuple[str, str | None, object]] = set()

    async def run(self, goal: str) -> None:
        """Plan and run steps toward `goal`.

        It stops when the model knows enough or repeats itself, or when the rest of the budget is
        needed for the answer.
        """
        try:
            for _ in range(self._most_plans):
                if not self._can_afford(2) or not await self._run_plan(await self._plan(goal)):
                    break
        except BudgetError:
            self._note_the_budget()
        finally:
            steps = self._agent_context.steps
            steps[:] = [
                replace(step, status="skipped") if step.status in ("planned", "running") else step
                for step in steps
            ]

    async def _plan(self, goal: str) -> list[Step]:
        self._context.host.emit(Progress("Planning"))
        listed = "\n".join(f"- {name}: {tool.description}" for name, tool in self._tools.items())
        messages = self._agent_context.messages(render("agent_plan", tools=listed, goal=goal))
        try:
            plan = await self._gateway.structured(
                self._role, messages, self._schema(), max_tokens=_PLAN_TOKENS
            )
        except UnreadableReplyError:
            self._agent_context.notes.append("A plan could not be read, so it went on without one.")
            return []
        return [
            Step(
                textwrap.shorten(step.rationale, 200), None if step.tool == _NO_TOOL else step.tool
            )
            for step in vars(plan)["steps"][: self._most_steps]
        ]

    def _schema(self) -> type[BaseModel]:
        names: Any = Literal.__getitem__((_NO_TOOL, *self._tools))
        step = create_model(
            "Step",
            rationale=(str, Field(json_schema_extra=self._brevity)),
            tool=(names | None, ...),
        )
        steps: Any = list.__class_getitem__(step)
        return create_model(
            "Plan", steps=(steps, Field(json_schema_extra={"maxItems": self._most_steps}))
        )

    async def _run_plan(self, plan: list[Step]) -> bool:
        """Run the plan's steps, and return whether it is worth planning again."""
        steps, first = self._agent_context.steps, len(self._agent_context.steps)
        steps += plan
        self._on_change()
        for index, step in enumerate(plan, first):
            if step.tool is None:
                steps[index] = replace(step, status="done")
            elif not self._can_afford(1) or not await self._run_step(index, self._tools[step.tool]):
                return False
            self._on_change()
        return any(step.tool for step in plan)

    async def _run_step(self, index: int, tool: Tool) -> bool:
        """Fill in one step's arguments and call its tool. Returns False if the call is a repeat."""
        steps = self._agent_context.steps
        self._context.host.emit(Progress(f"Using {tool.name}"))
        try:
            arguments = await self._fill_arguments(tool, steps[index].rationale)
        except UnreadableReplyError as error:
            steps[index] = replace(
                steps[index], result=f"Error in the arguments: {error}", status="failed"
            )
            return self._is_new(tool.name, None)
        given = arguments.model_dump(mode="json")
        shown = ", ".join(
            f"{key}={json.dumps(value, ensure_ascii=False)[:200]}" for key, value in given.items()
        )
        steps[index] = replace(steps[index], arguments=shown, status="running")
        if not self._is_new(tool.name, json.dumps(given)):
            return False
        self._on_change()
        try:
            steps[index] = replace(
                steps[index], result=await tool.call(self._context, arguments), status="done"
            )
        except ToolError as error:
            steps[index] = replace(steps[index], result=f"Error: {error}", status="failed")
        return True

    async def _fill_arguments(self, tool: Tool, rationale: str) -> BaseModel:
        fields = tool.arguments.model_fields
        if not fields:
            return tool.arguments()
        listed = "\n".join(
            f"- {name}: {field.description or ''}".rstrip(": ") for name, field in fields.items()
        )
        task = render(
            "agent_arguments",
            tool=tool.name,
            description=tool.description,
            rationale=rationale,
            arguments=listed,
        )
        writes_code = tool.kind in ("edit", "run", "computer")
        limit = self._agent_context.answer_tokens if writes_code else _ARGUMENT_TOKENS
        return await self._gateway.structured(
            self._role, self._agent_context.messages(task), tool.arguments, max_tokens=limit
        )

    def _is_new(self, tool: str, arguments: str | None) -> bool:
        # After an edit, a command or a click, doing the same again may give a new result.
        edits = (
            ()
            if self._tools[tool].kind == "edit"
            else tuple(change.after for change in self._context.changes)
        )
        browser = self._context.browser if self._tools[tool].kind == "browser" else None
        computer_calls = frozenset(
            call[:2] for call in self._calls_made if self._tools[call[0]].kind == "computer"
        )
        state = (browser and browser.url, computer_calls - {(tool, arguments)}, *edits)
        if (key := (tool, arguments, state)) in self._calls_made:
            self._agent_context.notes.append(
                f"It stopped looking, because it began to repeat {tool}."
            )
            return False
        self._calls_made.add(key)
        return True

    def _can_afford(self, calls: int) -> bool:
        if self._gateway.has_room_for(calls + self._calls_to_keep):
            return True
        self._note_the_budget()
        return False

    def _note_the_budget(self) -> None:
        self._agent_context.notes.append("It stopped looking, to stay within the run's budget.")
