"""Code to try Tech Lead on. `make demo` has it write `order_total`."""


def discounted(price: int, percent: int) -> int:
    """The price less `percent` per cent of it, rounded down to a whole number.

    >>> discounted(200, 25)
    150
    >>> discounted(999, 50)
    499
    """
    raise NotImplementedError


def page_size(requested: int | None) -> int:
    """Try Simplify here: `requested or 10` looks the same, and is not."""
    if requested is None:
        return 10
    return requested


def low_stock(stock: dict[str, int], least: int) -> list[str]:
    """The products of which fewer than `least` are in stock, in alphabetical order.

    >>> low_stock({"tea": 2, "rice": 40, "oil": 4}, 5)
    ['oil', 'tea']
    >>> low_stock({"tea": 5}, 5)
    []
    """
    raise NotImplementedError


def order_total(prices: dict[str, int], order: dict[str, int]) -> int:
    """The sum of price times quantity, over the products in `order`.

    >>> order_total({"tea": 3, "oil": 8, "rice": 2}, {"tea": 2, "oil": 1})
    14
    >>> order_total({"tea": 3}, {})
    0
    """
    raise NotImplementedError
