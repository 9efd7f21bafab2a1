"""The services process."""

from contextlib import ExitStack

from appliance.admin.memory import keep_small
from appliance.daemon.child import join_door_loop
from appliance.daemon.door_client import DoorClient
from appliance.daemon.lockdown import LockdownMarker
from appliance.daemon.runtime import runtime_folder
from appliance.daemon.services import Services


def main() -> None:
    keep_small()
    link, settings = join_door_loop("services")
    with ExitStack() as cleanup:
        door = DoorClient(link, LockdownMarker(settings.state_dir, runtime_folder()))
        Services(settings, door, cleanup).run()


if __name__ == "__main__":
    main()
