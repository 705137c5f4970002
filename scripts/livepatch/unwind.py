"""Unwind rules, derived from machine code: for each instruction, where its caller's address is on the stack.

Xen has neither frame pointers nor CFI, and xen.efi does not even say which symbols are functions. But it has no jump
tables, so every path can be followed, counting what is pushed and popped. Where two paths disagree, the function gets
no rules. xen/livepatch/unwind.c walks the stack with the result.
"""
from __future__ import annotations

import re
import sys
from collections import defaultdict, deque
from collections.abc import Iterator
from enum import IntEnum
from typing import NamedTuple

from disassembly import Instruction

WORD = 8
MAX_DISTANCE = 0xffff
MAX_SAVED_FP = 0xff
CONSTANT_TO_RSP = re.compile(r"\$(0x[0-9a-f]+),%rsp")
ADDRESS_TO_RSP = re.compile(r"(-?0x[0-9a-f]+)?\(%r([sb]p)\),%rsp")
FRAME_POINTER = ("%rbp", "%ebp", "%bp", "%bpl")
ONLY_READ = ("cmp", "test", "push", "bt ")
# The names of code that has been moved out of a function's way.
OUT_OF_LINE = re.compile(r"\.(cold|unlikely)")
PUSH = Instruction(0, 0, "push", "%rip", None)
# Nothing follows these.
ENDS_PATH = ("jmp", "ret", "iret", "sysret", "lret", "ljmp", "int3", "(bad)")


class Kind(IntEnum):
    """enum unwind_kind."""
    NONE = 0
    SP = 1
    FP = 2
    INTERRUPT = 3


class Rule(NamedTuple):
    """struct unwind_rule, without its start."""
    distance: int
    kind: Kind
    saved_fp: int


NO_RULE = Rule(0, Kind.NONE, 0)


class Frame(NamedTuple):
    """Before one instruction: how many bytes below the return address things are. None if that is not known."""
    sp: int | None = 0
    fp: int | None = None  # rbp, while it points into this frame
    saved_fp: int = 0  # the caller's rbp; 0 while it is still in the register


def writes(instruction: Instruction, *registers: str) -> bool:
    if instruction.op.startswith("xchg"):
        return any(operand in registers for operand in instruction.operands.split(","))
    return instruction.operands.rpartition(",")[2] in registers and not f"{instruction.op} ".startswith(ONLY_READ)


def is_padding(instruction: Instruction) -> bool:
    return instruction.op.startswith("nop") or (instruction.op == "xchg" and instruction.operands == "%ax,%ax")


def growth(instruction: Instruction) -> int | None:
    """How many bytes it adds to the stack; None if that is not a constant."""
    op = instruction.op
    if op.startswith("push"):
        return WORD
    if op.startswith("pop") and op != "popcnt":
        return -WORD
    if op == "iretq":
        return -5 * WORD
    if op == "leave":
        return None
    if "sp" not in instruction.operands or not writes(instruction, "%rsp", "%esp"):
        return 0
    constant = CONSTANT_TO_RSP.fullmatch(instruction.operands)
    if constant and op in ("add", "sub"):
        amount = int.from_bytes(int(constant[1], 16).to_bytes(WORD, "little"), "little", signed=True)
        return amount if op == "sub" else -amount
    address = ADDRESS_TO_RSP.fullmatch(instruction.operands)
    if address and op == "lea" and address[2] == "sp":
        return -int(address[1] or "0", 16)
    return None


def stack_from_fp(instruction: Instruction) -> int | None:
    """If it sets rsp from rbp: how far below rbp that is."""
    if instruction.op == "leave":
        return -WORD
    if instruction.op == "mov" and instruction.operands == "%rbp,%rsp":
        return 0
    address = ADDRESS_TO_RSP.fullmatch(instruction.operands)
    if address and instruction.op == "lea" and address[2] == "bp":
        return -int(address[1] or "0", 16)
    return None


def execute(instruction: Instruction, frame: Frame) -> Frame:
    """The frame after an instruction."""
    sp, fp, saved_fp = frame
    grown = growth(instruction)
    if grown is None:
        below_fp = stack_from_fp(instruction)
        sp = None if fp is None or below_fp is None else fp + below_fp
    elif sp is not None:
        sp += grown

    if instruction.op == "push" and instruction.operands == "%rbp":
        saved_fp = saved_fp or sp or 0
    elif instruction.op == "mov" and instruction.operands == "%rsp,%rbp":
        fp = sp
    elif instruction.op == "leave" or ("bp" in instruction.operands and writes(instruction, *FRAME_POINTER)):
        fp = None
    if sp is not None and sp < saved_fp:
        saved_fp = 0
    return Frame(sp, fp, saved_fp)


def rule_for(frame: Frame, prefer_fp: bool) -> Rule:
    saved_fp = frame.saved_fp // WORD
    kind, distance = (Kind.FP, frame.fp) if prefer_fp and frame.fp is not None else (Kind.SP, frame.sp)
    if distance is None or not 0 <= distance <= MAX_DISTANCE or saved_fp > MAX_SAVED_FP:
        return NO_RULE
    return Rule(distance, kind, saved_fp)


def rule_before(instruction: Instruction, after: Rule) -> Rule:
    """From the rule of the next instruction."""
    grown = growth(instruction)
    if grown is None or "bp" in instruction.operands or instruction.op.startswith((*ENDS_PATH, "call", "ud")):
        return NO_RULE
    if after.kind in (Kind.NONE, Kind.FP):
        return after
    return after._replace(distance=after.distance - grown) if 0 <= after.distance - grown <= MAX_DISTANCE else NO_RULE


class Function:
    """All that can be reached from one entry, without a call."""

    def __init__(self) -> None:
        self.frames: dict[int, Frame] = {}
        self.returns = False
        self.is_consistent = True


class Deriver:
    """code has Xen's instructions and the payload's, which call each other. labels has the named addresses."""

    def __init__(self, code: dict[int, Instruction], labels: dict[int, str]) -> None:
        self.code = code
        self.labels = set(labels)
        self.entries = {address for address, name in labels.items() if not OUT_OF_LINE.search(name)}
        self.called = {instruction.target for instruction in code.values()
                       if instruction.op == "call" and instruction.target in code and not self.only_pushes(instruction)}
        self.returns: dict[int, bool] = {}  # by entry
        self.depths: dict[int, int | None] = {}  # of each instruction of a function that has rules
        self.rules: dict[int, Rule] = {}

    def derive(self) -> dict[int, Rule]:
        """The surest first: what is called, the entry code, what only a pointer leads to, and what only a fault."""
        sys.setrecursionlimit(max(sys.getrecursionlimit(), 10000))
        for entry in sorted(filter(None, self.called)):
            self.can_return(entry)
        self.follow_entry_code()
        for entry in sorted(self.entries):
            if entry in self.code and entry not in self.rules:
                self.can_return(entry)
        self.follow_fixups()
        return self.rules

    def only_pushes(self, call: Instruction) -> bool:
        """A call that never comes back: to the next instruction, or over one byte, as in a retpoline."""
        following = self.code.get(call.end)
        return call.target == call.end or (following is not None and following.op in ("int3", "nop") and
                                           call.target == following.end and call.target not in self.labels)

    def can_return(self, entry: int) -> bool:
        """Derive a function's rules, unless that has been done."""
        if entry not in self.returns:
            self.returns[entry] = True  # for a call from within itself
            function = self.follow_function(entry)
            self.returns[entry] = function.returns or not function.is_consistent
            if function.is_consistent:
                self.adopt(function)
        return self.returns[entry]

    def adopt(self, function: Function) -> None:
        # Where the stack grows by an amount that varies, only rbp is right on every path.
        prefer_fp = any(frame.sp is None for frame in function.frames.values())
        for address, frame in function.frames.items():
            self.depths[address] = frame.sp
            self.rules[address] = rule_for(frame, prefer_fp)

    def follow_function(self, entry: int) -> Function:
        """What comes after a call or a trap may be another path's code, so it is tried last and proves nothing."""
        function = Function()
        sure = deque([(entry, Frame())])
        after_call: deque[tuple[int, Frame]] = deque()
        after_trap: deque[tuple[int, Frame]] = deque()
        while sure or after_call or after_trap:
            is_sure = bool(sure)
            doubtful = after_call or after_trap
            address, frame = sure.popleft() if sure else doubtful.popleft()
            if address not in self.code or not (is_sure or self.may_resume_at(address)):
                continue
            if address in function.frames or address in self.depths:
                self.join(function, address, frame, is_sure)
                continue

            function.frames[address] = frame
            instruction = self.code[address]
            after = execute(instruction, frame)
            if is_padding(instruction) and not is_sure:
                doubtful.appendleft((instruction.end, after))
            elif instruction.op == "call" and self.only_pushes(instruction):
                # Those over a nop fill the shadow stack, and an iretq then puts rsp back.
                is_undone = self.code[instruction.end].op == "nop"
                pushed = frame._replace(sp=None) if is_undone else execute(PUSH, frame)
                sure.append((instruction.target or 0, pushed))
            elif instruction.op == "call":
                if instruction.target not in self.called or self.can_return(instruction.target or 0):
                    after_call.append((instruction.end, after))
            elif instruction.op.startswith(("ud", "iret")):
                after_trap.append((instruction.end, after))
            elif self.ends_retpoline(instruction):
                function.frames[instruction.end] = after
                function.returns = True
            else:
                sure += [(successor, after) for successor in self.go_on(function, instruction, after)]
        return function

    def may_resume_at(self, address: int) -> bool:
        """Not in the next function, nor at a trap: those of many paths lie in a row."""
        return address not in self.labels and not self.code[address].op.startswith("ud")

    def ends_retpoline(self, instruction: Instruction) -> bool:
        """It puts the target of a jump on the stack, and "returns" there."""
        following = self.code.get(instruction.end)
        return instruction.operands.endswith(",(%rsp)") and following is not None and following.op == "ret"

    def join(self, function: Function, address: int, frame: Frame, is_sure: bool) -> None:
        """A second path has come to an instruction."""
        is_own = address in function.frames
        depth = function.frames[address].sp if is_own else self.depths[address]
        function.returns |= not is_own
        if is_sure and depth is not None and frame.sp is not None and depth != frame.sp:
            function.is_consistent = False

    def go_on(self, function: Function, instruction: Instruction, frame: Frame) -> Iterator[int]:
        """The addresses in this function that may come next."""
        target = instruction.target
        is_stack_switch = frame.sp is None and (target is None or target in self.entries)
        if instruction.op.startswith("ret") or (target in self.called and not is_stack_switch):
            function.is_consistent &= frame.sp in (0, None)
            function.returns |= target is None or self.can_return(target)
        elif target is None:
            function.returns |= instruction.op == "jmp" and not is_stack_switch
        elif not is_stack_switch:
            yield target
        if not instruction.op.startswith(ENDS_PATH) and instruction.end not in self.labels:
            yield instruction.end

    def follow_entry_code(self) -> None:
        """It is not called, and has many ways in. So work outwards from each iretq, where the frame is at rsp."""
        edges: dict[int, list[tuple[int, int]]] = defaultdict(list)
        for address, instruction in self.code.items():
            grown = None if address in self.rules else growth(instruction)
            if grown is None:
                continue
            successors = [] if instruction.op.startswith((*ENDS_PATH, "ud")) else [instruction.end]
            if instruction.target and instruction.op != "call":
                successors.append(instruction.target)
            for successor in successors:
                edges[address].append((successor, grown))
                edges[successor].append((address, -grown))

        waiting = deque((address, 0) for address, instruction in self.code.items() if instruction.op == "iretq")
        while waiting:
            address, distance = waiting.popleft()
            if address in self.code and address not in self.rules and 0 <= distance <= MAX_DISTANCE:
                self.rules[address] = Rule(distance, Kind.INTERRUPT, 0)
                waiting += [(neighbour, distance + grown) for neighbour, grown in edges[address]]

    def follow_fixups(self) -> None:
        """Code that recovers from a fault ends with a jump back into its function. So work backwards from that."""
        rule = NO_RULE
        for address in sorted(self.code, reverse=True):
            instruction = self.code[address]
            if instruction.op == "jmp" and instruction.target is not None:
                rule = self.rules.get(instruction.target, NO_RULE)
            else:
                rule = rule_before(instruction, rule)
            if address in self.rules:
                rule = NO_RULE
            elif rule != NO_RULE:
                self.rules[address] = rule


def rows(code: dict[int, Instruction], rules: dict[int, Rule], text: range) -> list[tuple[int, Rule]]:
    """A table for one text: a row wherever the rule changes."""
    table = [(0, rules.get(text.start, NO_RULE))]
    for address in sorted(address for address in code if address in text):
        rule = rules.get(address, NO_RULE)
        if rule != table[-1][1]:
            table.append((address - text.start, rule))
    return table
