"""The base of every section of the settings file."""

from pathlib import Path
from typing import get_args

from pydantic import BaseModel, ConfigDict, ValidationInfo, field_validator


class Section(BaseModel):
    """Rejects unknown keys. Attribute docstrings become the settings reference."""

    model_config = ConfigDict(
        extra="forbid", frozen=True, use_attribute_docstrings=True, allow_inf_nan=False
    )

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_guesses(cls, value: object, info: ValidationInfo) -> object:
        """pydantic would take `true` for 1, 0 for `false`, and an empty path for the folder."""
        annotation = cls.model_fields[str(info.field_name)].annotation
        kinds = {annotation, *get_args(annotation)}
        if isinstance(value, bool) and kinds & {int, float}:
            raise ValueError("should be a number, not true or false")
        if type(value) in (int, float) and bool in kinds:
            raise ValueError("should be true or false, not a number")
        if value == "" and Path in kinds:
            raise ValueError("should not be empty; remove the key to get its default")
        return value
