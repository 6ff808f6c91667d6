"""A disk that promises no more than POSIX does: what was not synced may be dropped, torn or reordered.

A sync of a file secures its content, and only a sync of its directory secures its name.
"""

import contextlib
import errno
import os
import stat

SECTOR, BLOCK = 512, 4096
ZEROS = bytes(BLOCK)


def read_blocks(descriptor):
    blocks, end = {}, 0
    try:
        while True:
            start = os.lseek(descriptor, end, os.SEEK_DATA) // BLOCK * BLOCK
            end = os.lseek(descriptor, start, os.SEEK_HOLE)
            data = os.pread(descriptor, end - start, start)
            blocks |= {start + at: data[at : at + BLOCK].ljust(BLOCK, b"\0") for at in range(0, len(data), BLOCK)}
    except OSError as error:
        if error.errno != errno.ENXIO:
            raise
    return blocks


class Node:
    """A file or a directory, with each state that it was seen in since its last sync. The first is on the disk."""

    def __init__(self, descriptor):
        self.descriptor = descriptor  # which also keeps its inode from being used again
        self.is_directory = stat.S_ISDIR(os.fstat(descriptor).st_mode)
        self.states = [{} if self.is_directory else (0, {})]

    def note(self, state):
        if state != self.states[-1]:
            self.states.append(state)


class Disk:
    def __init__(self, root):
        self.nodes = {}
        self.root = self.find(root)

    def close(self):
        for node in self.nodes.values():
            os.close(node.descriptor)

    def find(self, path, parent=None):
        descriptor = os.open(path, os.O_RDONLY, dir_fd=parent)
        inode = os.fstat(descriptor).st_ino
        if inode in self.nodes:
            os.close(descriptor)
        else:
            self.nodes[inode] = Node(descriptor)
        return self.nodes[inode]

    def look_at(self, node):
        if not node.is_directory:
            node.note((os.fstat(node.descriptor).st_size, read_blocks(node.descriptor)))
            return []

        entries = {}
        for name in os.listdir(node.descriptor):  # noqa: PTH208 - by its descriptor
            with contextlib.suppress(FileNotFoundError):
                entries[name] = self.find(name, node.descriptor)
        node.note(entries)
        return entries.values()

    def look(self, node=None):
        for child in self.look_at(node or self.root):
            self.look(child)

    def sync(self, path):
        node = self.find(path)
        self.look_at(node)
        del node.states[:-1]

    def lose_power(self, random, path, node=None):
        """Writes what might be left to a new directory. Some files keep all, some nothing, and the others a mixture."""
        node = node or self.root
        states = random.choice([node.states[:1], node.states[-1:], node.states, [node.states[0], node.states[-1]]])
        if node.is_directory:
            path.mkdir()
            for name in sorted(set().union(*states)):
                if child := random.choice(states).get(name):
                    self.lose_power(random, path / name, child)
            return

        with path.open("wb") as file:
            for start in sorted(set().union(*(blocks for _, blocks in states))):
                file.seek(start)
                file.write(tear(random, [blocks.get(start, ZEROS) for _, blocks in states]))
            file.truncate(random.choice(states)[0])


def tear(random, versions):
    """Most blocks reach the disk whole."""
    if len(set(versions)) == 1 or random.random() < 0.8:
        return random.choice([versions[-1], random.choice(versions)])
    return b"".join(random.choice(versions)[at : at + SECTOR] for at in range(0, BLOCK, SECTOR))
