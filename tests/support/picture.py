"""Draws the start of a dm_control episode with MuJoCo's own Python bindings, as raw RGB on standard output.

python -m tests.support.picture OSMESA TASK SEED CAMERA WIDTH HEIGHT
"""

import ctypes
import os
import sys

import numpy as np

os.environ["MUJOCO_GL"] = "disable"
import mujoco
from dm_control import suite

library, task, seed, camera_name, width, height = sys.argv[1:]
osmesa = ctypes.CDLL(library, ctypes.RTLD_GLOBAL)
osmesa.OSMesaCreateContext.restype = ctypes.c_void_p
window = ctypes.c_uint32()
gl = ctypes.c_void_p(osmesa.OSMesaCreateContext(0x1908, None))  # GL_RGBA
assert osmesa.OSMesaMakeCurrent(gl, ctypes.byref(window), 0x1401, 1, 1)  # GL_UNSIGNED_BYTE

environment = suite.load(*task.split("-"), task_kwargs=dict(random=int(seed)))
environment.reset()
model, data = environment.physics.model.ptr, environment.physics.data.ptr
camera, scene, area = (
    mujoco.MjvCamera(),
    mujoco.MjvScene(model, 100),
    mujoco.MjrRect(0, 0, int(width), int(height)),
)
camera.type, camera.fixedcamid = mujoco.mjtCamera.mjCAMERA_FIXED, model.camera(camera_name).id
context = mujoco.MjrContext(model, 100)
mujoco.mjr_setBuffer(mujoco.mjtFramebuffer.mjFB_OFFSCREEN, context)
mujoco.mjv_updateScene(model, data, mujoco.MjvOption(), None, camera, mujoco.mjtCatBit.mjCAT_ALL, scene)
mujoco.mjr_render(area, scene, context)
pixels = np.zeros((area.height, area.width, 3), np.uint8)
mujoco.mjr_readPixels(pixels, None, area, context)
context.free()
sys.stdout.buffer.write(pixels[::-1].tobytes())
