"""Write two untidy tables of flats, last_year.csv and this_year.csv, into the current folder.

They are simulated. The rent follows the area, the postcode and a balcony, which only the advert
mentions. This year, rents in one postcode have risen by half, and nothing else has changed.
"""

import numpy as np
import pandas as pd

RATES = {"02134": 22, "02139": 31, "02210": 27}
MOODS = ["Bright", "Quiet", "Newly painted", "Cosy", "Spacious", "Furnished"]
PLACES = ["the park", "the station", "a school", "the river", "shops", "the old town"]


def flats(count, year, rates, rng):
    area = rng.lognormal(4, 0.25, count).round()
    postcode = rng.choice(list(rates), count)
    feature = rng.choice(["a balcony", "a balcony", "a cellar", "oak floors", "a lift"], count)
    rent = area * [rates[code] for code in postcode] + 300 * (feature == "a balcony")
    listed = pd.Timestamp(year, 1, 1) + pd.to_timedelta(rng.integers(365, size=count), "D")
    adverts = zip(rng.choice(MOODS, count), feature, rng.choice(PLACES, count), strict=True)
    return pd.DataFrame(
        {
            "id": [f"F{year}-{number:04}" for number in range(count)],
            "listed": listed.strftime("%d/%m/%Y"),
            "postcode": postcode,
            "area": [f"{value:.0f} m²" for value in area],
            "floor": rng.choice(["0", "1", "2", "3", "4", "", "?"], count),
            "advert": [f"{mood} flat with {has}, near {place}." for mood, has, place in adverts],
            "photo": rng.normal(size=(count, 4)).round(2).tolist(),
            "rent": [f"${value:,.0f}" for value in rent + rng.normal(0, 50, count)],
        }
    )


def main():
    rng = np.random.default_rng(0)
    tables = {
        "last_year.csv": flats(300, 2023, RATES, rng),
        "this_year.csv": flats(300, 2024, RATES | {"02134": 33}, rng),
    }
    for name, table in tables.items():
        table.to_csv(name, index=False)
        print(f"Wrote {name}: {len(table)} rows")


if __name__ == "__main__":
    main()
