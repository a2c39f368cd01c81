"""Hand out jobs, and hold back those that would only fail as others have."""

import re
from collections import Counter, defaultdict, deque
from collections.abc import Iterable

from .jobs import Job, Outcome

# Where an error does not show that all jobs share it, this many must give it, the last job among them.
_TRIES = 3


class Backlog:
    """Jobs go by their `label`, which is that of a sweep or of one point of its axes."""

    def __init__(self, jobs: list[Job], resumed: Iterable[str], *, keep_going: bool) -> None:
        self.waiting: dict[str, deque[Job]] = {}
        for job in jobs:
            self.waiting.setdefault(job.label, deque()).append(job)
        self._keep_going, self._resumed = keep_going, set(resumed)
        self._started: Counter[str] = Counter()
        self._errors: defaultdict[str, set[str]] = defaultdict(set)
        self._last_tried: set[str] = set()
        # These hold sweeps and labels alike.
        self._succeeded: set[tuple[str, str]] = set()
        self._doomed: set[tuple[str, str]] = set()

    def take(self, *, only_proven: bool = False) -> Job | None:
        """The next job, if any should start. A job that is still running may yet release others."""
        for label, jobs in self.waiting.items():
            if not self._keep_going and (self._scopes(jobs[0])[0] not in self._succeeded):
                if only_proven or self._is_held(jobs[0]):
                    continue
                if self._errors[label] and label not in self._last_tried:
                    self._last_tried.add(label)
                    jobs.rotate()
            self._started[label] += 1
            if len(jobs) == 1:
                del self.waiting[label]
            return jobs.popleft()
        return None

    def record(self, outcome: Outcome) -> None:
        if not outcome.error:
            self._succeeded.update(self._scopes(outcome.job))
            return
        self._errors[outcome.job.label].add(re.sub(r"\d+", "", outcome.error))  # it may name its trial
        self._doomed.update(scope for scope in self._scopes(outcome.job) if scope[0] == outcome.shared_by)

    def _is_held(self, job: Job) -> bool:
        if any(scope in self._doomed and scope not in self._succeeded for scope in self._scopes(job)):
            return True
        tried = job.label in self._last_tried and self._started[job.label] >= _TRIES
        return tried and len(self._errors[job.label]) == 1 and job.label not in self._resumed

    @staticmethod
    def _scopes(job: Job) -> list[tuple[str, str]]:
        return [("point", job.label), ("sweep", job.sweep)]
