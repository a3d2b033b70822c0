"""How much of a protected page's own wording a suspect repeats.

Text_Sim does not serve here. It moves with the size of the index, falls when a clone adds words,
and is high between any two sign-in pages.
"""

import functools
import itertools
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from websim.core.page import TermCounts
from websim.indexer.store.statistics import Statistics
from websim.indexer.vectors.languages import function_words
from websim.indexer.vectors.terms import split_words

# What sign-in pages and footers say, whoever owns them.
_EVERYBODYS = """
about access accessibility account accounts address agree back business cancel center centre
click code conditions contact continue cookie cookies copyright create credentials customer details
device don email english enter forgot forgotten help home id inc keep language legal
log logged login logon ltd mail member mobile name need new next notice number online passcode
password personal phone please policy portal privacy register remember reserved reset rights secure
securely security service services settings show sign signed signin signup started stay submit
support terms trouble use user username verify welcome
abmelden angemeldet anmelden anmeldung benutzername bleiben datenschutz hilfe impressum kennwort
konto passwort registrieren vergessen weiter willkommen
adresse aide bienvenue compte confidentialité connecter connexion créer identifiant mot oublié passe
ayuda bienvenido contraseña correo crear cuenta electrónico iniciar olvidaste privacidad sesión
usuario ajuda conta entrar esqueceu privacidade senha usuário accedi dimenticata registrati utente
gebruikersnaam inloggen vergeten wachtwoord войти вход забыли логин пароль регистрация
登录 密码 注册 账号 忘记 用户名 ログイン パスワード 로그인 비밀번호
"""
# What titles say, whoever owns them.
_ANY_TITLE = """
app application blog clone com demo docs document documentation form homepage html index landing
main net news official org page site template untitled web website www
banking confirm co corp corporation dashboard gmbh icon image internet limited llc logo menu
plc skip update verification webmail
alert alerts billing desk expired helpdesk kundenservice payment payments session sicherheit team
upgrade
a and at by for in my of on or our the to up with your
"""
_LONGEST_TEXT = 20_000  # characters that phrases are taken from
_COMMON_PHRASE_WEIGHT = 0.2
_FEW_PHRASES = 12  # two pages with so few may share them all by chance
_COMMON_WEIGHT = 0.05
_TITLE_WEIGHT = 4.0  # a title names the owner
_FULL_EVIDENCE = 3.0  # a page with less wording of its own counts as having this much


@dataclass(frozen=True)
class Wording:
    """A page's terms of all block classes, weighted by how much each is the page's own."""

    terms: NDArray[np.uint64]
    words: list[str]
    weights: NDArray[np.float64]
    name: frozenset[str]  # its title's own words
    spellings: frozenset[str]
    amount: float  # about how many words of its own the page shows

    @classmethod
    def of(cls, counts: TermCounts, title: str, statistics: Statistics) -> "Wording":
        common = common_words()
        titled = frozenset(split_words(title)) - common
        own = np.array(
            [
                _COMMON_WEIGHT if w in common else _TITLE_WEIGHT if w in titled else 1.0
                for w in counts.words
            ]
        )
        # A clone repeats rare and common terms alike, so MIDF moves only the share of others.
        rarity = statistics.midf(counts.terms).astype(np.float64) ** 2
        weights = own * rarity * np.sqrt(counts.counts.sum(axis=1))
        spellings = titled.union(counts.words)
        return cls(
            counts.terms, counts.words, weights, titled, spellings, float(own.clip(max=1).sum())
        )

    def share_in(self, other: "Wording") -> float:
        # By spelling too, since two pages taken for two languages are stemmed differently.
        repeated = np.fromiter(map(other.spellings.__contains__, self.words), bool, len(self.words))
        repeated |= np.isin(self.terms, other.terms, assume_unique=True)
        return float(self.weights[repeated].sum() / max(self.weights.sum(), _FULL_EVIDENCE))

    def name_in(self, other: "Wording") -> float:
        return len(self.name & other.spellings) / len(self.name) if self.name else 1.0


@dataclass(frozen=True)
class Phrases:
    """A page's pairs of adjacent words. A long page repeats most single words of a short one by
    chance, and few of these."""

    weights: dict[tuple[str, ...], float]

    @classmethod
    def of(cls, texts: Iterable[str], language: str) -> "Phrases":
        common, weights = _plain_words(language), {}
        for line in "\n".join(texts)[:_LONGEST_TEXT].splitlines():
            for phrase in phrases_in(split_words(line)):
                weights[phrase] = _COMMON_PHRASE_WEIGHT if common.issuperset(phrase) else 1.0
        return cls(weights)

    def shared_with(self, other: "Phrases") -> float:
        shared = sum(self.weights[phrase] for phrase in self.weights.keys() & other.weights.keys())
        return shared / (min(self._amount, other._amount) + _FEW_PHRASES)

    def own_in(self, other: "Phrases") -> set[tuple[str, ...]]:
        """Those that the other has too, without everybody's."""
        return {phrase for phrase in other.weights if self.weights.get(phrase) == 1}

    @functools.cached_property
    def _amount(self) -> float:
        return sum(self.weights.values())


def phrases_in(words: list[str]) -> Iterable[tuple[str, ...]]:
    return itertools.pairwise(words) if len(words) > 1 else zip(words)


@functools.cache
def _plain_words(language: str) -> frozenset[str]:
    return common_words() | function_words("en") | function_words(language)


@functools.cache
def common_words() -> frozenset[str]:
    return frozenset(split_words(_EVERYBODYS + _ANY_TITLE))
