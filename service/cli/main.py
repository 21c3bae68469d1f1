"""The `stratmine` command. Each subcommand imports only what it needs, to start quickly."""

from typing import Any, override

import click

from mining.analyses import ANALYSES
from mining.runtime.errors import StratmineError
from service.cli import analyses, reading, roles, startup, storage


class Commands(click.Group):
    """The command group. It creates analysis commands on demand."""

    @override
    def list_commands(self, ctx: click.Context) -> list[str]:
        """Return the names of the fixed commands, then those of the analyses."""
        return [*self.commands, *ANALYSES]

    @override
    def get_command(self, ctx: click.Context, name: str) -> click.Command | None:
        """Return the command `name`, or None if there is none."""
        return (
            analyses.create_analysis_command(name)
            if name in ANALYSES
            else super().get_command(ctx, name)
        )

    @override
    def invoke(self, ctx: click.Context) -> Any:
        """Run the subcommand, and report a StratmineError as a message without a traceback."""
        try:
            return super().invoke(ctx)
        except StratmineError as error:
            raise click.ClickException(error.detail) from None


@click.group(
    cls=Commands,
    commands=[
        roles.serve,
        roles.api,
        roles.worker,
        storage.verify,
        storage.backup,
        reading.inspect_source,
        analyses.mine,
    ],
)
@click.version_option(package_name="stratmine")
@click.pass_context
def main(context: click.Context) -> None:
    """Mine games for strategies and their balance."""
    if context.invoked_subcommand in {roles.serve.name, roles.api.name, roles.worker.name}:
        startup.restore_gc_thresholds()
