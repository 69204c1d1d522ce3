"""The one table of column names. Within a role, earlier names are preferred."""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache

Names = tuple[str, ...]


def _names(text: str) -> Names:
    return tuple(text.split())


DATE = _names("""date dates tradedate tradingdate tradingday pricedate datadate dlycaldt mthcaldt
    caldt datetime timestamp opentime snappedat timeopen datum fecha data datedecotation day month
    yearmonth week year period observationdate asofdate dt time unix closetime timeclose index t
    日期 日付 날짜 дата tarih""")
COUNTER = ("", "unnamed0", "no", "n", "row", *DATE)
CALENDAR = _names("year quarter month week day weekday dayofweek unix timestamp jahr monat")
VOLUME = _names("volume volumen totalvolume adjvolume marketcap")
TIME = _names("time zeit uhrzeit heure hora")
IDENTIFIER = _names("permno")  # Stays with a company when its ticker changes.
ASSET = _names("""ticker tickers symbol symbols stocksymbol tickersymbol tic tscode ric asset stock
    security instrument code pair coin isin cusip sedol secid id gvkey name company fund symbole
    kurzel""")
ADJUSTED = _names("""adjclose adjustedclose closeadj closeadjusted adjusted adjustedclosingprice
    adjcloseprice adjustedcloseprice adjprice adjustedprice priceadjusted totalreturnindex
    totreturnindexgrossdvds totreturnindexnetdvds adjustmentclose 調整後終値""")
OWN = "of each name"  # Stands for the field of a close that is headed by its asset alone.
CLOSE = _names("""ofeachname close closelast closeprice closingprice closing priceclose pxlast
    lastprice prccd schlusskurs schluss dernier cloture ultimo cierre chiusura fechamento zuletzt
    slotkoers slot prccm zamkniecie kapanis 收盘 收盘价 終値 종가 закрытие""")
PRICE = _names("last price prices kurs cours precio prezzo preco koers цена nav value")
TOTAL_RETURN = _names("ret dlyret mthret")  # CRSP's returns hold dividends, and its prices don't.
RAW_PRICE = _names("prc dlyprc mthprc")
DELISTING = _names("dlret")
DIVISOR = _names("ajexdi ajexm cfacpr dlycumfacpr mthcumfacpr")
FACTOR = _names("trfd trfm adjfactor")
RETURN = _names("return returns totalreturn dailyreturn relative relatives")
BARS = {
    "open": _names("""open openprice pxopen openprc dlyopen prcod erster eroffnung ouv ouverture
        apertura abertura otwarcie 开盘 开盘价 始値 시가 откр"""),
    "high": _names("""high highprice pxhigh askhi dlyhigh prchd hoch plushaut maximo massimo maxima
        najwyzszy 最高 最高价 高値 고가 макс"""),
    "low": _names("""low lowprice pxlow bidlo dlylow prcld tief plusbas minimo minima najnizszy 最低
        最低价 安値 저가 мин"""),
    "volume": _names("""volume vol pxvolume dlyvol mthvol cshtrd cshtrm stuecke stucke volumen
        wolumen 成交量 出来高 거래량 объем"""),
}
ADJUSTED_BARS = {name: (f"adj{name}", f"adjusted{name}", f"{name}adj") for name in BARS}
OTHER = sum(BARS.values(), DELISTING + DIVISOR + FACTOR) + _names("""adjopen adjhigh adjlow
    adjvolume dividend dividends divcash stocksplits splitfactor capitalgains change changepercent
    marketcap totalvolume vwap bid ask openint per retx currency variation""")

PRICES = ADJUSTED + CLOSE + PRICE + TOTAL_RETURN + RAW_PRICE + RETURN
RETURNS, TRADED = TOTAL_RETURN + RETURN, CLOSE + PRICE + RAW_PRICE
MEASURES = (*PRICE[:-1], "bid", "ask", "vwap")  # Signs of a table about one asset, or tickers.
UNMISTAKABLE = frozenset(ADJUSTED + CLOSE)  # No ticker, as NAV or LOW might be.
FIELDS = frozenset(PRICES + OTHER)
KEYS = frozenset(COUNTER[1:] + CALENDAR + TIME + IDENTIFIER + ASSET)
_TICKER = re.compile(r"[A-Z^][A-Z0-9]{,4}([-./=]\w+)?|[A-Z]{6}|[a-z]{2,4}")


@lru_cache(maxsize=4096)
def key(heading: str) -> str:
    """Without case, accents, punctuation or a unit: `Adj. Close (USD)` is `adjclose`."""
    text = re.sub(r"(?<=\w)\s*[(\[](?!adj).*", "", heading.casefold())
    letters = "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text)))
    return unicodedata.normalize("NFC", letters)


def preferred(headings: Sequence[str], names: Sequence[str]) -> list[int]:
    """The positions of the headings that are among `names`, best first."""
    ranked = [(names.index(k), at) for at, k in enumerate(map(key, headings)) if k in names]
    return [at for _, at in sorted(ranked)]


@lru_cache(maxsize=4096)
def split_compound(heading: str, fields: frozenset[str] = FIELDS) -> tuple[str, str] | None:
    """The asset and the field in a heading such as `BRK-B Adj Close` or `Close_KO`."""
    gaps = re.finditer(r"[\s_.:|,/(-]+", heading)
    cuts = [(heading[: g.start()].strip("('\")"), heading[g.end() :].strip("('\")")) for g in gaps]
    for asset, field in [*cuts, *((after, before) for before, after in reversed(cuts))]:
        if asset and key(field) in fields and key(heading) not in fields:
            return asset, field
    return None


def could_be_tickers(headings: Sequence[str], exceptions: int = 0) -> bool:
    return [*map(_TICKER.fullmatch, headings)].count(None) <= exceptions


def may_be_field(heading: str) -> bool:
    return key(heading) in FIELDS or split_compound(heading) is not None
