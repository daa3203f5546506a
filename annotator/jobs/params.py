"""What a job is told when it starts."""

from pydantic import BaseModel


class KeptForm(BaseModel):
    """The form that started a job, so that what was typed can be mended if the job fails."""

    path: str
    fields: list[tuple[str, str]]


class JobParams(BaseModel):
    """What any job can have. Each kind of job adds its own."""

    language: str = "en"
    #: Whom the log names for what the job does.
    actor: str = "worker"
    #: The token of the dropped files that it reads.
    upload: str | None = None
    form: KeptForm | None = None
