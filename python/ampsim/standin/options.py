"""What a connection's parameters, and a request's escape functions, ask of the driver."""

from dataclasses import dataclass, field
from typing import Self

from .errors import DriverError

# Each of these would change what the program gets. The values are those that change nothing.
_DEFAULT_ONLY = {"column_name": "false", "column_type": "false", "fake_result_sets": "false", "partition": "dbc/sql"}

# These steer the network, workload management or features that ampsim lacks, and change no result.
_WITHOUT_EFFECT = """array_transform_on clobtranslate create_procedure error_query_count error_query_interval
    error_table_1_suffix error_table_2_suffix error_table_database failfast fake_result_sets_off govern_off govern_on
    lobselect(I) manage_error_tables_off manage_error_tables_on provide(REQUEST_SCOPE_COLUMN_NAME_OFF)
    provide(REQUEST_SCOPE_COLUMN_TYPE_OFF) provide(REQUEST_SCOPE_LOB_SUPPORT_OFF) provide(REQUEST_SCOPE_REFRESH_RSMD)
    provide(REQUEST_SCOPE_SIP_SUPPORT_OFF) require_fastexport rpo(B) rpo(E) sessions try_fastexport udt_transforms_on
    untrusted"""


@dataclass
class Options:
    """A request starts with a copy of its connection's."""

    native_values: bool
    """Decimals, dates and times come as such, and not as str."""
    timeout_seconds: int
    separator: str
    quote: str
    is_translated_only: bool = False
    batch_report: str | None = None
    """What is given in place of the translation, when the request only says which batch is asked about."""
    tries_fastload: bool = False
    requires_fastload: bool = False
    read_csv: str | None = None
    write_csv: str | None = None
    marker_types: dict[int, str] = field(default_factory=dict)

    @classmethod
    def of_connection(cls, parameters: dict[str, str]) -> Self:
        for name, default in _DEFAULT_ONLY.items():
            if parameters.get(name, default).lower() != default:
                raise DriverError.unsupported(f"the connection parameter {name}={parameters[name]}")
        return cls(
            native_values=parameters.get("teradata_values", "true").lower() != "false",
            timeout_seconds=_number("request_timeout", parameters.get("request_timeout", "0")),
            separator=parameters.get("field_sep", ","),
            quote=parameters.get("field_quote", '"'),
        )

    def apply(self, name: str, arguments: list[str]) -> None:
        """Follows `{fn teradata_NAME(arguments)}`."""
        match name, arguments:
            case "nativesql", []:
                self.is_translated_only = True
            case "values_on" | "values_off", []:
                self.native_values = name == "values_on"
            case "request_timeout", [seconds]:
                self.timeout_seconds = _number("teradata_request_timeout", seconds)
            case "try_fastload", []:
                self.tries_fastload = True
            case "require_fastload", []:
                self.tries_fastload = self.requires_fastload = True
            case "field_sep", [literal]:
                self.separator = _unquoted(literal)
            case "field_quote", [literal]:
                self.quote = _unquoted(literal)
            case "read_csv", [path]:
                self.read_csv = path
            case "write_csv", [path]:
                self.write_csv = path
            case "parameter", [number, type_name]:
                self.marker_types = self.marker_types | {_number("teradata_parameter", number): type_name}
            case _ if {name, f"{name}({','.join(arguments).upper()})"}.isdisjoint(_WITHOUT_EFFECT.split()):
                written = f"({', '.join(arguments)})" if arguments else ""
                raise DriverError.unsupported(f"the escape function teradata_{name}{written}")


def _number(name: str, text: str) -> int:
    if not text.isdecimal() or len(text) > 9:
        raise DriverError(f"{name} needs a whole number of up to 9 digits, not {text}.")
    return int(text)


def _unquoted(literal: str) -> str:
    quote = literal[:1]
    if quote not in ("'", '"') or not literal[1:].endswith(quote):
        raise DriverError(f"The character {literal} must be in quotes.")
    return literal[1:-1].replace(quote * 2, quote)
