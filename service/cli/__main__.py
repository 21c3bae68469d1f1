"""The entry point of `stratmine` and of `python -m service.cli`."""

from service.cli.startup import configure_interpreter
lazy from service.cli.main import main


def run_command_line() -> None:
    """Configure the interpreter, and only then import and run the command."""
    configure_interpreter()
    main(prog_name="stratmine")


if __name__ == "__main__":
    run_command_line()
