"""A laser beam goes through a lens and its focus, by the angular spectrum of plane waves.

The plain loop over the distances runs as batches, each with its formulas inside the transforms.
"""

import math

import abreast as ab


def main(side: int = 512, planes: int = 100) -> None:
    wavelength, pixel, waist, focal_length = 633e-9, 4e-6, 200e-6, 0.04
    k = 2 * math.pi / wavelength
    x = (ab.arange(side) - side // 2) * pixel
    r2 = x[:, None] ** 2 + x**2
    field = ab.exp(-r2 / waist**2 - 0.5j * k / focal_length * r2)

    q = 2 * math.pi * ab.fft.fftfreq(side, pixel)
    kz = ab.sqrt(k**2 - q[:, None] ** 2 - q**2) - k
    spectrum = ab.fft.fft2(field)
    distances = [2 * focal_length * i / planes for i in range(planes)]
    ab.wait()
    with ab.explain() as report:
        images = [abs(ab.fft.ifft2(spectrum * ab.exp(1j * z * kz))) ** 2 for z in distances]
    print(report)

    # A Gaussian beam stays one, and its width is known.
    widths = [ab.sqrt(2 * ab.sum(r2 * image) / ab.sum(image)) for image in images]
    rayleigh = math.pi * waist**2 / wavelength
    expected = [waist * math.hypot(1 - z / focal_length, z / rayleigh) for z in distances]
    error = float(ab.max(abs(ab.stack(widths) / ab.asarray(expected) - 1)))
    print(f"narrowest width: {1e6 * float(ab.min(ab.stack(widths))):.1f} µm")
    print(f"largest error of a width: {error:.1e}")
    assert error < 1e-3


if __name__ == "__main__":
    main()
