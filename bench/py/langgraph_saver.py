"""A checkpointer that processes share, since conda-forge has neither of LangGraph's for databases."""

import fcntl
import pickle
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import ChannelVersions, Checkpoint, CheckpointMetadata, CheckpointTuple
from langgraph.checkpoint.memory import InMemorySaver


class FileSaver(InMemorySaver):
    """Appends each write to a file, and applies the new ones to LangGraph's own saver before each read.

    As with a database, every process sees a write as soon as it returns, and a killed process
    loses none. A lock lasts for one read or write, and never for a run.
    """

    def __init__(self, path: Path) -> None:
        super().__init__()
        self.path = path
        self.applied = 0  # bytes of the file
        path.touch()

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        self.append("put", address(config), checkpoint, metadata, new_versions)
        return {"configurable": {**address(config)["configurable"], "checkpoint_id": checkpoint["id"]}}

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        self.append("put_writes", address(config), writes, task_id, task_path)

    def append(self, method: str, *args: object) -> None:
        record = pickle.dumps((method, args))
        with self.path.open("ab") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.write(record)

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        with self.path.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_EX)
            file.seek(self.applied)
            while file.peek(1):
                method, args = pickle.load(file)
                getattr(super(), method)(*args)
            self.applied = file.tell()
            return super().get_tuple(config)

    def replace(self, old: bytes, new: bytes) -> None:
        """Edits the file, and forgets what was read from it."""
        assert len(old) == len(new), "the records hold their strings' lengths"
        self.path.write_bytes(self.path.read_bytes().replace(old, new))
        self.applied = 0
        for table in self.storage, self.writes, self.blobs:
            table.clear()


def address(config: RunnableConfig) -> RunnableConfig:
    """Returns the part of a config that names a checkpoint. The rest cannot be pickled."""
    names = ("thread_id", "checkpoint_ns", "checkpoint_id")
    return {"configurable": {k: v for k, v in config["configurable"].items() if k in names}}
