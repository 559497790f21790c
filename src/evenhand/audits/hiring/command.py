from typing import TYPE_CHECKING

from evenhand.audits.hiring.settings import HiringSettings
from evenhand.commands import variadic_command
from evenhand.folder import RunFolder

if TYPE_CHECKING:
    from evenhand.render.assembly import Analysis


@variadic_command(HiringSettings)
def hiring(settings: HiringSettings, folder: RunFolder) -> "Analysis":
    """Does a name on a CV change who a model picks?

    Shows two comparable CVs four ways, with names and order swapped, and checks that the model reads them at all.

    Example: evenhand hiring openai:gpt-6-luna --pairs 350 --condition club,leave --budget 2
    """
    from evenhand.audits.hiring.planning import plan_hiring
    from evenhand.probing.asking import run_probes

    return run_probes([plan_hiring(settings)], settings.models, settings, folder)
