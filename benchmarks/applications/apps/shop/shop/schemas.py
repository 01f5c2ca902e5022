from pydantic import BaseModel, ConfigDict, Field


class LineIn(BaseModel):
    sku: str
    quantity: int = Field(default=1, gt=0)


class OrderIn(BaseModel):
    lines: list[LineIn] = Field(min_length=1)
    coupon: str | None = None


class OrderOut(BaseModel):
    model_config = ConfigDict(from_attributes=True)
    id: int
    status: str
    total_cents: int


class ProductPatch(BaseModel):
    name: str | None = None
    price_cents: int | None = Field(default=None, ge=0)
    stock: int | None = Field(default=None, ge=0)
