"""Judges a history of concurrent calls: is there an order, in which each takes effect at one moment between its start
and its end, that gives every result in the model? That is linearizability."""

import dataclasses
import math

import state as model


@dataclasses.dataclass(eq=False)
class Call:
    """One that was not `answered` may have taken effect or not."""

    client: str
    function: str
    arguments: tuple
    start: float
    end: float = math.inf
    answered: bool = False
    result: object = None
    message: str = ""

    @property
    def is_read(self):
        return getattr(model, self.function) in model.READS

    def after(self, state):
        """The state that it leaves, or None if it cannot have had its result in this one."""
        state, result = getattr(model, self.function)(state, *self.arguments)
        return state if not self.answered or result == self.result else None


class ImpossibleError(AssertionError):
    """No order of the calls explains a result."""


def with_reads_done(state, waiting):
    """A read changes nothing, so it is best done as soon as its result fits."""
    return state, frozenset(call for call in waiting if not call.is_read or call.after(state) is None)


def worlds_after(ending, worlds):
    """A world is a state, and the calls under way that have yet to take effect in it."""
    done, seen = set(), set()
    open_worlds = [with_reads_done(*world) for world in worlds]
    while open_worlds:
        state, waiting = world = open_worlds.pop()
        if world in seen:
            continue
        seen.add(world)

        if ending not in waiting or not ending.answered:
            done.add((state, waiting - {ending}))
        if ending in waiting:
            steps = ((call.after(state), waiting - {call}) for call in waiting if not call.is_read)
            open_worlds += [with_reads_done(*step) for step in steps if step[0] is not None]
    return done


def possible_states(states, calls):
    """Those that the calls can have left, if they began in one of these."""
    calls = [call for call in calls if call.answered or not call.is_read]
    events = [(call.start, False, call) for call in calls] + [(call.end, True, call) for call in calls]
    worlds = {(state, frozenset()) for state in states}

    for _, ends, call in sorted(events, key=lambda event: event[:2]):
        if not ends:
            worlds = {(state, waiting | {call}) for state, waiting in worlds}
        elif following := worlds_after(call, worlds):
            worlds = following
        else:
            nearby = [other for other in calls if other.start < call.end and other.end > call.start]
            lines = [call, "beside", *nearby, "in any of these states", *{state for state, _ in worlds}]
            raise ImpossibleError("\n".join(map(str, lines)))
    return {state for state, _ in worlds}
