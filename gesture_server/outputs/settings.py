"""What the user chooses for each output."""

from __future__ import annotations

import ipaddress
import re
import socket
from typing import Annotated, Any, Literal, Self
from urllib.parse import SplitResult, unquote, urlsplit

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    Field,
    SecretStr,
    ValidationError,
    model_validator,
)

from gesture_server.recognition.settings import GESTURE_ID_PATTERN

OutputName = Literal["osc", "mqtt", "keys"]

# pynput's names. Any single character is a key too, and `plus` stands for +.
KEY_NAMES = (
    *("ctrl", "shift", "alt", "alt_gr", "cmd", "left", "right", "up", "down"),
    *("page_up", "page_down", "home", "end", "space", "enter", "tab", "esc", "backspace"),
    *("delete", "insert", "menu", "pause", "print_screen", "caps_lock", "num_lock", "scroll_lock"),
    *("media_play_pause", "media_next", "media_previous"),
    *("media_volume_up", "media_volume_down", "media_volume_mute", "plus"),
    *(f"f{number}" for number in range(1, 21)),
)
MAX_CHORD_KEYS = 5


def _host(text: str) -> str:
    if not re.fullmatch(r"([\w-]{1,63}\.)*[\w-]{1,63}\.?", text, re.ASCII):
        try:
            ipaddress.IPv6Address(text)
        except ValueError:
            raise ValueError("give a host name or IP address, with no scheme or port") from None
    return text.lower()


def _chord(text: str) -> str:
    keys = [key.strip().lower() for key in text.split("+")]
    for key in keys:
        if key not in KEY_NAMES and not (len(key) == 1 and key.isprintable()):
            raise ValueError(f"{key!r} is no key; give one character or {', '.join(KEY_NAMES)}")
    if len(keys) > MAX_CHORD_KEYS or len(set(keys)) < len(keys):
        raise ValueError(f"a chord has up to {MAX_CHORD_KEYS} different keys")
    return "+".join(keys)


def _machine_name() -> str:
    return re.sub(r"[^a-z0-9_-]", "-", socket.gethostname().lower().split(".")[0])[:64] or "server"


Host = Annotated[str, Field(max_length=253), AfterValidator(_host)]
Port = Annotated[int, Field(ge=1, le=65535)]
Chord = Annotated[str, Field(max_length=120), AfterValidator(_chord)]
GestureId = Annotated[str, Field(pattern=GESTURE_ID_PATTERN)]


class _Model(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)


class CommonSettings(_Model):
    simulated: bool = Field(False, description="Also pass on replays and the demo.")


class OscSettings(CommonSettings):
    host: Host = "127.0.0.1"
    port: Port
    prefix: str = Field("", pattern=r"^(/[A-Za-z0-9_.-]+)*$", max_length=64)
    progress: bool = True
    hands: bool = False
    joints: bool = False


class Broker(CommonSettings):
    """All of the MQTT settings that may be shown."""

    host: Host
    port: Port = Field(1883, description="8883 by default with TLS.")
    tls: bool = False
    ca_certificate: str | None = Field(
        None, max_length=65_536, description="PEM text to trust in place of the system's roots."
    )
    username: str | None = Field(None, pattern=r"^[^\x00-\x1f\x7f]+$", max_length=256)
    name: str = Field(default_factory=_machine_name, pattern=r"^[A-Za-z0-9_-]{1,64}$")
    home_assistant: bool = True
    discovery_prefix: str = Field(
        "homeassistant", pattern=r"^[A-Za-z0-9_-]+(/[A-Za-z0-9_-]+)*$", max_length=64
    )

    @model_validator(mode="before")
    @classmethod
    def _port_for_tls(cls, given: Any) -> Any:
        return {"port": 8883} | given if isinstance(given, dict) and given.get("tls") else given


class MqttSettings(Broker):
    password: SecretStr | None = Field(None, max_length=1024)

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        if self.password and not self.username:
            raise ValueError("a password needs a username")
        if self.ca_certificate and not self.tls:
            raise ValueError("a ca_certificate needs tls")
        if "PRIVATE KEY" in (self.ca_certificate or ""):
            raise ValueError("ca_certificate holds a private key; give the certificate alone")
        return self

    def following(self, old: MqttSettings | None) -> MqttSettings:
        """With the old password if none was given, as long as it would go to the same broker."""
        if old is None or "password" in self.model_fields_set or not self.username:
            return self
        route = {"host", "port", "tls", "ca_certificate"}
        same = self.model_dump(include=route) == old.model_dump(include=route)
        return self.model_copy(update={"password": old.password}) if same else self


class KeySettings(CommonSettings):
    bindings: dict[GestureId, Chord] = Field(
        max_length=1000, examples=[{"swipe_left": "right", "t_pose": "ctrl+shift+m"}]
    )


class OutputSettings(_Model):
    """An output that is None is off. Only `stored` gives the password away."""

    osc: OscSettings | None = None
    mqtt: MqttSettings | None = None
    keys: KeySettings | None = None

    def stored(self) -> dict[str, Any]:
        """JSON values for the library, which `model_validate` reads back."""
        values = self.model_dump(mode="json")
        if self.mqtt and self.mqtt.password is not None:
            values["mqtt"]["password"] = self.mqtt.password.get_secret_value()
        return values

    def with_addresses(self, osc: str | None, mqtt: str | None) -> OutputSettings:
        """With `--osc HOST:PORT` and `--mqtt mqtt://HOST:PORT` laid over the other settings."""
        changes: dict[str, CommonSettings] = {}
        try:
            if osc is not None:
                changes["osc"] = self._osc_at(osc)
            if mqtt is not None:
                changes["mqtt"] = self._mqtt_at(mqtt)
        except ValidationError as invalid:
            first = invalid.errors()[0]
            flag = "--osc" if invalid.title == OscSettings.__name__ else "--mqtt"
            raise ValueError(": ".join([flag, *map(str, first["loc"]), first["msg"]])) from None
        return self.model_copy(update=changes)

    def _osc_at(self, address: str) -> OscSettings:
        url = _url(f"//{address}")
        if url is None or url.port is None or url.username is not None:
            raise ValueError("--osc takes HOST:PORT, such as 127.0.0.1:9000")
        kept = self.osc.model_dump() if self.osc else {}
        return OscSettings.model_validate(kept | {"host": url.hostname, "port": url.port})

    def _mqtt_at(self, address: str) -> MqttSettings:
        url = _url(address)
        if url is None or url.scheme not in ("mqtt", "mqtts"):
            raise ValueError("--mqtt takes mqtt://HOST:PORT, or mqtts://HOST:PORT for TLS")
        tls = url.scheme == "mqtts"
        dropped = {"port", "password"} if tls else {"port", "password", "ca_certificate"}
        kept = self.mqtt.model_dump(exclude=dropped) if self.mqtt else {}
        given = {
            "host": url.hostname,
            "port": url.port,
            "tls": tls,
            "username": url.username and unquote(url.username),
            "password": url.password and unquote(url.password),
        }
        values = kept | {key: value for key, value in given.items() if value is not None}
        return MqttSettings.model_validate(values).following(self.mqtt)


def _url(address: str) -> SplitResult | None:
    """None for a bad address, since the parser's errors may quote a password."""
    try:
        url = urlsplit(address)
        bare = url.path in ("", "/") and not (url.query or url.fragment)
        return url if url.hostname and url.port != 0 and bare else None
    except ValueError:
        return None
