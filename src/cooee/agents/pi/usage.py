"""pi's tokens, cost, context and plan, as the extension's usage.ts tells them."""

from msgspec import Struct

from cooee.agents import provider_errors
from cooee.core.session import usage
from cooee.core.session.ledger import Ledger


class Measure(Struct):
    """Tokens and cost are those since the last one."""

    input: int = 0
    output: int = 0
    cost: float | None = None
    model: str | None = None
    context: float | None = None
    window: float | None = None
    headers: dict[str, str] = {}


def on_measure(ledger: Ledger, it: Measure) -> None:
    usage.spend(ledger, it.input, it.output, it.cost or 0)
    usage.report_model(ledger, it.model)
    usage.report_context(ledger, it.context, it.window)
    usage.report_limits(ledger, provider_errors.plan_windows(it.headers))
