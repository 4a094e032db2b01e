"""A slow, plain Escoba to compare the engine with. It imports nothing from the package.

A card is its text, such as "7o". A move is a pair: the card played and the frozenset that it takes.
"""

from itertools import combinations

SUITS = "oceb"
VALUES = dict(zip("A234567JHK", range(1, 11), strict=True))
DECK = [rank + suit for suit in SUITS for rank in VALUES]

PRIME_WORTH = {
    "ranked": dict(zip("76A5432JHK", (8, 7, 6, 5, 4, 3, 2, 1, 1, 1), strict=True)),
    "ranked-ace-low": dict(zip("765432JHKA", (8, 7, 6, 5, 4, 3, 2, 2, 2, 1), strict=True)),
    "points": dict(zip("76A5432JHK", (21, 18, 16, 15, 14, 13, 12, 10, 10, 10), strict=True)),
}


def total(cards):
    return sum(VALUES[card[0]] for card in cards)


def captures(card, table):
    """Every set of table cards that makes 15 with the card."""
    need = 15 - total([card])
    values = sorted(total([other]) for other in table)
    sizes = [size for size in range(1, len(table) + 1) if sum(values[:size]) <= need]
    return {
        frozenset(taken)
        for size in sizes
        for taken in combinations(table, size)
        if total(taken) == need
    }


def legal_moves(hand, table):
    return {(card, taken) for card in hand for taken in captures(card, table) or [frozenset()]}


def sole_leader(standings):
    """The index of the one best standing, or None. A standing of None does not compete."""
    rivals = [standing for standing in standings if standing is not None]
    if not rivals or rivals.count(max(rivals)) > 1:
        return None
    return standings.index(max(rivals))


def prime(pile, method):
    """Something that sorts as the pile's prime does, or None if it has none."""
    if method == "sevens":
        return sum(card[0] == "7" for card in pile)
    if {card[1] for card in pile} != set(SUITS):
        return None
    best = [max(PRIME_WORTH[method][card[0]] for card in pile if card[1] == suit) for suit in SUITS]
    return sum(best) if method == "points" else sorted(best, reverse=True)


def point_winners(piles, method):
    """The side, or None, that wins each of the four points."""
    return {
        "cards": sole_leader([len(pile) for pile in piles]),
        "coins": sole_leader([sum(card[1] == "o" for card in pile) for pile in piles]),
        "seven": sole_leader(["7o" in pile for pile in piles]),
        "prime": sole_leader([prime(pile, method) for pile in piles]),
    }


def round_points(piles, escobas, method):
    winners = list(point_winners(piles, method).values())
    return [escobas[side] + winners.count(side) for side in range(len(piles))]


class Match:
    """A whole game. `decks` gives one shuffled deck for each round."""

    def __init__(
        self, decks, dealer, players=2, teams=False, prime="ranked", target=21, rounds=None
    ):
        self.decks = iter(decks)
        self.dealer = dealer
        self.players = players
        self.sides = 2 if teams else players
        self.prime = prime
        self.target = target
        self.rounds = rounds
        self.scores = [0] * self.sides
        self.history = []
        self.winners = []
        self.start_round()

    def side(self, seat):
        return seat % self.sides

    def draw(self, count):
        drawn, self.stock = self.stock[:count], self.stock[count:]
        return set(drawn)

    def deal(self):
        for step in range(1, self.players + 1):
            self.hands[(self.dealer + step) % self.players] = self.draw(3)

    def start_round(self):
        self.stock = list(next(self.decks))
        self.hands = [set() for _ in range(self.players)]
        self.piles = [set() for _ in range(self.sides)]
        self.escobas = [0] * self.sides
        self.last_capturer = None
        self.plays = []
        self.seat = (self.dealer + 1) % self.players
        self.deal()
        self.table = self.draw(4)
        if total(self.table) in (15, 30):
            self.last_capturer = self.side(self.dealer)
            self.escobas[self.last_capturer] = total(self.table) // 15
            self.piles[self.last_capturer] |= self.table
            self.table = set()

    def legal_moves(self):
        return set() if self.winners else legal_moves(self.hands[self.seat], self.table)

    def play(self, card, taken):
        assert (card, taken) in legal_moves({card} & self.hands[self.seat], self.table)
        self.plays.append((self.seat, card, taken))
        self.hands[self.seat].remove(card)
        if taken:
            self.last_capturer = self.side(self.seat)
            self.table -= taken
            self.piles[self.last_capturer] |= taken | {card}
            self.escobas[self.last_capturer] += not self.table
        else:
            self.table.add(card)
        self.seat = (self.seat + 1) % self.players
        if not any(self.hands):
            if self.stock:
                self.deal()
            else:
                self.end_round()

    def end_round(self):
        if self.last_capturer is not None:
            self.piles[self.last_capturer] |= self.table
            self.table = set()
        points = round_points(self.piles, self.escobas, self.prime)
        self.history.append(points)
        self.scores = [score + gain for score, gain in zip(self.scores, points, strict=True)]
        top = [side for side, score in enumerate(self.scores) if score == max(self.scores)]
        if self.rounds is None:
            over = len(top) == 1 and max(self.scores) >= self.target
        else:
            over = len(self.history) == self.rounds
        if over:
            self.winners = top
        else:
            self.dealer = (self.dealer + 1) % self.players
            self.start_round()
