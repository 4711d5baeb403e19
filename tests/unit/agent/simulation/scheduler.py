"""Simulated time."""

import heapq
from itertools import count


class InvariantError(AssertionError):
    def __init__(self, invariant, message):
        super().__init__(f"Invariant {invariant}: {message}")
        self.invariant = invariant


class Scheduler:
    def __init__(self):
        self.now = 1000.0
        self._queue = []
        self._sequence = count()

    def call_at(self, time, function, *arguments):
        heapq.heappush(self._queue, (time, next(self._sequence), function, arguments))

    def call_later(self, delay, function, *arguments):
        heapq.heappush(self._queue, (self.now + delay, next(self._sequence), function, arguments))

    def run_for(self, duration):
        end, queue = self.now + duration, self._queue
        while queue and queue[0][0] <= end:
            time, _sequence, function, arguments = heapq.heappop(queue)
            if time > self.now:
                self.now = time
            function(*arguments)
        self.now = end

    def start_process(self, generator):
        """Run a generator that yields the seconds to sleep."""
        if (delay := next(generator, None)) is not None:
            self.call_later(delay, self.start_process, generator)
