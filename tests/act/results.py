"""What a workflow run did, read from act's JSON log."""

import json
from dataclasses import dataclass, field


@dataclass(frozen=True)
class Annotation:
    level: str  # error, warning or notice
    message: str
    properties: dict  # title, file, line, ...


@dataclass
class Step:
    result: str = "skipped"  # or success, failure; before continue-on-error is applied
    outputs: dict = field(default_factory=dict)
    composite: bool = False

    def read(self, line):
        # After a composite action has ended, act repeats its inner step's outputs, undeclared ones too.
        repeated = self.composite and self.result != "skipped"
        if line.get("command") == "set-output" and not repeated:
            self.outputs[line["name"]] = line["arg"]
        self.result = line.get("stepResult", self.result)


@dataclass
class Job:
    id: str
    name: str  # with the calling job and the matrix leg, as act prints it
    matrix: dict
    result: str = "skipped"
    steps: dict = field(default_factory=dict)  # by `id:`, else by position from "0"
    annotations: list = field(default_factory=list)
    summary: str = ""
    log: str = ""  # what the steps printed
    _failed: bool = False

    def outputs(self, step):
        return self.steps[step].outputs

    def read(self, line):
        command = line.get("command")
        self._failed |= line.get("stepResult") == "failure"
        if "jobResult" in line:
            # act calls a matrix leg failed once any other leg has.
            self.result = "success" if self.matrix and not self._failed else line["jobResult"]
        if line.get("raw_output") or "raw" in line:
            self.log += line.get("raw", line["msg"])
        if command in ("error", "warning", "notice"):
            self.annotations.append(Annotation(command, line["arg"], line["kvPairs"]))
        if line.get("stage") == "Main":
            step = self.steps.setdefault(line["stepID"][0], Step())
            if len(line["stepID"]) > 1:
                step.composite = True
            elif command == "summary":
                self.summary += line["content"]
            else:
                step.read(line)


@dataclass(repr=False)
class Run:
    id: int
    ok: bool
    jobs: list  # those that started
    log: str  # act's whole log, readable

    @classmethod
    def parse(cls, output, *, id, ok):
        jobs, log = {}, []
        for text in output.split("\n"):
            line = json.loads(text) if text.startswith("{") else {"msg": text}
            name = line.get("job", "act").strip()
            log.append(f"[{name}] {line['msg'].rstrip()}")
            if "step" in line or "jobResult" in line:
                jobs.setdefault(name, Job(line["jobID"], name, line["matrix"] or {})).read(line)
        return cls(id, ok, list(jobs.values()), "\n".join(log))

    def legs(self, job_id):
        """Every job that started under this id: none if it was skipped, several for a matrix."""
        return [job for job in self.jobs if job.id == job_id]

    def job(self, job_id=None, **matrix):
        """The one job with this id and these matrix values; with no id, the only job."""
        candidates = self.legs(job_id) if job_id else self.jobs
        found = [job for job in candidates if matrix.items() <= job.matrix.items()]
        assert len(found) == 1, f"{len(found)} jobs match {job_id} {matrix} in {self}"
        return found[0]

    @property
    def annotations(self):
        return [annotation for job in self.jobs for annotation in job.annotations]

    @property
    def summary(self):
        return "".join(job.summary for job in self.jobs)

    def __repr__(self):
        return f"Run({', '.join(f'{job.name}: {job.result}' for job in self.jobs)})"
