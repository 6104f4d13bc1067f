from graphtools.ui.workspace import Workspace


def show(workspace: Workspace) -> None:
    pass
