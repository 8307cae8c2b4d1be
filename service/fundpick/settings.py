"""Settings, from `FUNDPICK_*` environment variables or `.env`."""

from datetime import date, datetime
from pathlib import Path
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import platformdirs
from pydantic import BeforeValidator, Field, SecretStr, ValidationError, ValidationInfo, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from fundpick.errors import InvalidInput
from fundpick.quant.vocabulary import DEFAULT_GROUP, Group, RecipeName
lazy from fundpick.quant.recipes.recipe import recipes_for

TIME_ZONE = "America/Sao_Paulo"


def today() -> date:
    return datetime.now(ZoneInfo(TIME_ZONE)).date()


def _split_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


BaseUrl = Annotated[str, Field(pattern=r"^https?://\S+$")]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="FUNDPICK_",
        env_file=".env",
        env_ignore_empty=True,
        extra="ignore",
        frozen=True,
        use_enum_values=True,
    )

    database_url: SecretStr | None = None
    data_dir: Path = Field(default_factory=lambda: platformdirs.user_data_path("fundpick"))
    models_dir: Path | None = None
    history_start: str = Field("2017-01", pattern=r"^20\d\d-(0[1-9]|1[0-2])$")
    min_shareholders: int = Field(100, ge=0)
    recipes: Annotated[list[RecipeName], NoDecode, BeforeValidator(_split_commas)] = Field([*RecipeName], min_length=1)
    groups: Annotated[list[Group], NoDecode, BeforeValidator(_split_commas)] = Field([*Group], min_length=1)

    cvm_url: BaseUrl = "https://dados.cvm.gov.br/dados"
    bcb_url: BaseUrl = "https://api.bcb.gov.br"
    b3_url: BaseUrl = "https://sistemaswebb3-listados.b3.com.br"
    request_interval: float | None = Field(None, ge=0)  # If unset, it is one second, or none on loopback.
    request_timeout: float = Field(60, gt=0)
    user_agent: str = Field("fundpick", pattern=r"^[!-~]([ -~]*[!-~])?$")
    update_interval: float = Field(3600, gt=0)

    admin_token: SecretStr | None = None
    api_keys: Annotated[list[SecretStr], NoDecode, BeforeValidator(_split_commas)] = []
    cors_origins: Annotated[list[str], NoDecode, BeforeValidator(_split_commas)] = []
    root_path: str = Field("", pattern=r"^(/[\w.~-]+)*$")
    statement_timeout: float = Field(10, gt=0)

    @field_validator("groups")
    @classmethod
    def _one_is_ranked(cls, groups: list[Group], info: ValidationInfo) -> list[Group]:
        recipes = set(info.data.get("recipes", RecipeName))
        if DEFAULT_GROUP not in groups and not any(recipes & recipes_for(Group(group)).keys() for group in groups):
            raise ValueError("no recipe of FUNDPICK_RECIPES ranks any of these groups")
        return groups

    @property
    def first_day(self) -> date:
        return date.fromisoformat(f"{self.history_start}-01")

    @property
    def cache_folder(self) -> Path:
        return self.data_dir / "cache"

    @property
    def models_folder(self) -> Path:
        return self.models_dir or self.data_dir / "models"


def read_settings() -> Settings:
    try:
        return Settings()
    except ValidationError as error:
        # Values are left out, since one may be a secret.
        faults = (f"FUNDPICK_{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise InvalidInput("; ".join(faults)) from None
