"""A shop's orders, day by day: mixed columns, blanks, uneven days, and a weekly pattern."""

import numpy as np
import pandas as pd

WORDS = ["late", "quick", "broken", "fine", "parcel", "box", "driver", "wrong", "size", "thanks"]


def day_of_orders(day, seed, rows=120, notes=True):
    """One ordinary day. Weekends are smaller and dearer, and every day has an effect of its own."""
    rng = np.random.default_rng([seed, day])
    date = pd.Timestamp("2024-01-01") + pd.Timedelta(days=day)
    weekend = date.weekday() >= 5
    n = max(2, int(rows * rng.lognormal(0, 0.3) * (0.5 if weekend else 1)))
    items = 1 + rng.poisson(1.5, n)
    price = items * rng.lognormal(3 + 0.4 * weekend + 0.08 * rng.standard_t(5), 0.5, n)
    channel = rng.choice(["web", "app", "phone"], n, p=rng.dirichlet([120, 60, 20 - 15 * weekend]))
    table = pd.DataFrame(
        {
            "order_id": day * 100_000 + np.arange(n),
            "placed": date + pd.to_timedelta(np.sort(rng.integers(0, 86400, n)), "s"),
            "items": items,
            "price": price.round(2),
            "weight": (items * 0.4 + rng.gamma(2, 0.2, n)).round(1),
            "discount": np.where(rng.random(n) < 0.1, rng.uniform(1, 20, n).round(2), 0),
            "age": np.where(rng.random(n) < rng.beta(10, 90), np.nan, rng.integers(18, 80, n)),
            "channel": channel,
            "country": rng.choice(
                ["DE", "FR", "NL", "LU", "IS"], n, p=[0.6, 0.3, 0.0979, 2e-3, 1e-4]
            ),
            "product": [f"P{rank}" for rank in rng.zipf(1.6, n)],
            "gift": rng.random(n) < np.where(channel == "app", 0.3, 0.05),
            "currency": "EUR",
        }
    )
    table["shipped"] = table["placed"] + pd.to_timedelta(rng.gamma(3, 8, n).round(), "h")
    if notes:
        table["note"] = [" ".join(words) for words in rng.choice(WORDS, (n, 5))]
    return table


def days_of_orders(days, seed, **options):
    """Several days as one table."""
    return pd.concat([day_of_orders(day, seed, **options) for day in days], ignore_index=True)
