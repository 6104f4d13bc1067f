"""A device's files, written element by element and byte by byte from the format's rules, without the product."""

import numpy

DTYPES = {"float32": 1, "float16": 2, "int8": 3, "int32": 7}
LAYOUTS = {"NCHW": 0, "NHWC": 1, "ND": 2, "NC1HWC0": 3, "FRACTAL_NZ": 29, "unheard of": 99}


def blocks(size, block):
    return -(-size // block)


def tiled(x, layout, c0=16, n0=16):
    """`x` has its channels second."""
    if layout == "NC1HWC0":
        n, c, h, w = x.shape
        shape, place = (n, blocks(c, c0), h, w, c0), lambda n, c, h, w: (n, c // c0, h, w, c % c0)
    elif layout == "NDC1HWC0":
        n, c, d, h, w = x.shape
        shape, place = (n, d, blocks(c, c0), h, w, c0), lambda n, c, d, h, w: (n, d, c // c0, h, w, c % c0)
    elif layout == "FRACTAL_NZ":
        shape = (*x.shape[:-2], blocks(x.shape[-1], c0), blocks(x.shape[-2], n0), n0, c0)
        place = lambda *at: (*at[:-2], at[-1] // c0, at[-2] // n0, at[-2] % n0, at[-1] % c0)  # noqa: E731
    else:
        n, c, height, width = x.shape
        shape = (blocks(c, c0) * height * width, blocks(n, n0), n0, c0)
        place = lambda n, c, h, w: ((c // c0 * height + h) * width + w, n // n0, n % n0, c % c0)  # noqa: E731
    stored = numpy.zeros(shape, x.dtype)
    for index in numpy.ndindex(x.shape):
        stored[place(*index)] = x[index]
    return stored


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def field(number, value):
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def dump_bytes(inputs, outputs, origin=None, is_old=False):
    """Each tensor is an array and its layout."""
    header = field(1, b"2.0")
    for number, data_field, tensors in ((3, 5, outputs), (4, 4, inputs)):
        for array, layout in tensors:
            shape = b"".join(field(1, size) for size in array.shape)
            tensor = field(1, DTYPES[array.dtype.name]) + field(2, LAYOUTS[layout]) + field(3, shape)
            tensor += field(data_field, array.tobytes()) if is_old else field(data_field + 1, array.nbytes)
            header += field(number, tensor + (field(4, field(1, origin.encode())) if origin and number == 3 else b""))
    payload = b"".join(array.tobytes() for array, _ in (*inputs, *outputs))
    return header if is_old else len(header).to_bytes(8, "little") + header + payload
