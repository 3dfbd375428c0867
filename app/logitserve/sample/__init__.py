"""The bundled admissions sample, and the model that it trains.

The data is from exercise 2 of Andrew Ng's Machine Learning course.
"""

from pathlib import Path

TABLE = Path(__file__).with_name("admissions.csv")
ARTIFACT = Path(__file__).with_name("admissions.json")
BOUNDS = {"exam1": (0.0, 100.0), "exam2": (0.0, 100.0)}
