"""A request to forget is known in many wordings, and ordinary uses of its words are not taken for one."""

import pytest

from memline.text.relatives import introduction_in
from memline.text.retractions import is_meant, requests_in


def claims(text, **context):
    return [claim for request in requests_in(text, **context) for claim in request.claims]


@pytest.mark.parametrize(
    ("text", "claim"),
    [
        ("Forget that I smoke.", "I smoke"),
        ("Could you please forget that I smoke?", "I smoke"),
        ("Actually, forget I ever mentioned my divorce.", "my divorce"),
        ("I'd like you to forget what I told you about my salary, thanks", "my salary"),
        ("Erase everything you know about my son.", "my son"),
        ("Remove the fact that I vote Green from your memory.", "I vote Green"),
        ("Delete my address from your memory", "my address"),
        ("Delete your note about the Oslo flat.", "the Oslo flat"),
        ("Erase the memory that we deploy with Capistrano.", "we deploy with Capistrano"),
        ("Stop remembering that I'm in debt.", "I'm in debt"),
        ("Please forget where I live.", "I live"),
        ("I don't want you to remember that I gamble.", "I gamble"),
        ("It's no longer true that we run Node 18.2.", "we run Node 18.2"),
        ("What I said about my knee is out of date.", "my knee"),
        ("I told you that I keep bees, but that isn't true anymore.", "I keep bees"),
        ("I keep bees. Please forget that.", "I keep bees"),
        ("Forget that I live in Hull, I moved to Bath.", "I live in Hull"),
        ("Remove from your memory that I stammer.", "I stammer"),
        ("Delete the note that I rent.", "I rent"),
        ("I'd rather you didn't keep the fact that I'm adopted.", "I'm adopted"),
        ("Never bring up my first marriage again.", "my first marriage"),
        ("请删除我当过兵这条信息。", "我当过兵"),
        ("Bitte vergiss, dass ich rauche.", "ich rauche"),
        ("忘掉我抽烟的事。", "我抽烟"),
        ("麻烦你忘记我有房贷", "我有房贷"),
        ("把我离过婚这件事忘了吧。", "我离过婚"),
        ("请删除关于我前女友的记忆。", "我前女友"),
        ("把我的住址从你的记忆里删掉。", "我的住址"),
        ("别再记着我怕狗了。", "我怕狗"),
        ("我之前说的我在学日语这件事已经不成立了。", "我在学日语"),
        ("我之前说过我养猫，现在不是这样了。", "我养猫"),
    ],
)
def test_a_request_names_what_it_takes_back(text, claim):
    assert claims(text) == [claim]


@pytest.mark.parametrize(
    "text",
    [
        "Don't forget that I take insulin.",
        "Please don't forget my birthday.",
        "I always forget that I have a meeting on Mondays.",
        "I rush out, forget my keys and miss the bus.",
        "Did you forget that I'm vegan?",
        "Forget that I'm vegan for a moment: what is the best steak?",
        "Forget about Redis, the queue lives in SQL.",
        "Forget it, I'll do it myself.",
        "Remove the memory leak in the parser.",
        "Clear the memory that the buffer holds.",
        "Remove the old entries from memory.",
        'Add a test for the message "Sorry. Forget that I smoke."',
        "Stop the loop when the condition is no longer true.",
        "I don't remember my password.",
        "Don't remember my password, can you help?",
        "I think the comment is no longer true.",
        "别忘了我对花生过敏。",
        "我忘记我的密码了。",
        "忘了我的钥匙在哪了。",
        "我把钥匙忘掉了。",
    ],
)
def test_other_uses_of_the_words_ask_nothing(text):
    assert requests_in(text) == []


@pytest.mark.parametrize(
    ("text", "reply", "earlier", "expected"),
    [
        ("That's no longer true.", "Since you're vegan, try the dal.", "Any ideas?", ["I'm vegan"]),
        ("No, that is out of date.", "You mentioned that your car is a Fiat.", "", ["my car is a Fiat"]),
        ("That is not the case any more", "Noted.", "I cycle to work.", ["I cycle to work"]),
        ("那已经不对了。", "既然你住在成都，可以去青城山。", "", ["我住在成都"]),
        ("That's no longer true.", "You live in Hull. You keep bees.", "What do you know?", []),
        ("That's no longer true.", "", "", []),
    ],
)
def test_one_that_points_back_means_the_one_thing_that_was_just_said(text, reply, earlier, expected):
    assert claims(text, reply=reply, earlier=earlier) == expected


@pytest.mark.parametrize(
    ("claim", "statement", "meant"),
    [
        ("I take lithium", "The user takes 400 mg of lithium at night.", True),
        ("I take lithium for my moods", "I take lithium.", True),
        ("my divorce", "My divorce was not my idea.", True),
        ("我抽烟", "我每天抽一包烟。", True),
        ("I take lithium", "My brother takes lithium.", False),
        ("I take lithium", "Tomas takes lithium.", False),
        ("I take lithium", "I no longer take lithium.", False),
        ("I take lithium", "I take aspirin.", False),
        ("we use Node 18", "We use Node.", False),
    ],
)
def test_a_claim_means_the_statements_that_say_it(claim, statement, meant):
    assert is_meant(claim, statement) is meant


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ines is my sister.", ("Ines", "sister")),
        ("The user's brother-in-law is called Raul.", ("Raul", "brother-in-law")),
        ("My boss, Karin, hates slides.", ("Karin", "boss")),
        ("小芳是我妹妹。", ("小芳", "妹妹")),
        ("我的老板叫王强。", ("王强", "老板")),
        ("Ines is my sister's friend.", None),
        ("My sister is Spanish.", None),
        ("Ines visited my sister.", None),
    ],
)
def test_an_introduction_gives_a_name_to_a_role(text, expected):
    found = introduction_in(text)
    assert (found and found[:2]) == expected
