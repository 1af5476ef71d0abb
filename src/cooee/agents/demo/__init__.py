"""The scripted agents of `cooee demo`. They call no model and run no command."""

from cooee.agents.description import Description

AGENT = Description(
    "demo",
    "demo.adapter:Demo",
    model_flag="--model",
    models="quick thorough",
    mode_flag="--mode",
    modes="manual plan",
)
