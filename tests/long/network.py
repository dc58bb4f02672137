"""Hosts in network namespaces, joined by links that can lose, delay and cut off packets. Needs root."""

import collections
import fcntl
import os
import random
import select
import struct
import subprocess
import threading
import time

TUNSETIFF, IFF_TUN, IFF_NO_PI = 0x400454CA, 1, 0x1000


def ip(*words):
    subprocess.run(["ip", *words], check=True)


class Network:
    """Host N is 10.77.0.N. Packets pass through this process, since not every kernel has netem."""

    def __init__(self, hosts):
        self.loss, self.delay, self.cut_off = 0, 0, set()
        self.names = {host: f"fac{os.getpid()}h{host}" for host in range(1, hosts + 1)}
        self.devices = {host: self.add_host(host, name) for host, name in self.names.items()}
        self.open = True
        self.thread = threading.Thread(target=self.carry)
        self.thread.start()

    def add_host(self, host, name):
        device = os.open("/dev/net/tun", os.O_RDWR)
        fcntl.ioctl(device, TUNSETIFF, struct.pack("16sH", name.encode(), IFF_TUN | IFF_NO_PI))
        ip("netns", "add", name)
        ip("link", "set", name, "netns", name)
        ip("-n", name, "address", "add", f"10.77.0.{host}/24", "dev", name)
        ip("-n", name, "link", "set", name, "up")
        ip("-n", name, "link", "set", "lo", "up")
        return device

    def on(self, host):
        return ["ip", "netns", "exec", self.names[host]]

    def carry(self):
        draw, flying = random.Random(0), collections.deque()
        while self.open:
            wait = max(flying[0][0] - time.monotonic(), 0) if flying else 0.1
            for device in select.select(self.devices.values(), [], [], wait)[0]:
                packet = os.read(device, 65536)
                source, target = packet[15], packet[19]
                passes = (
                    packet[0] >> 4 == 4 and target in self.devices and not self.cut_off & {source, target}
                )
                if passes and draw.random() >= self.loss:
                    flying.append((time.monotonic() + self.delay, target, packet))
            while flying and flying[0][0] <= time.monotonic():
                _, target, packet = flying.popleft()
                os.write(self.devices[target], packet)

    def close(self):
        self.open = False
        self.thread.join()
        for host, name in self.names.items():
            os.close(self.devices[host])
            ip("netns", "delete", name)
