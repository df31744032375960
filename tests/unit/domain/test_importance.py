import pytest

from memline import MemoryType
from memline.domain.profile import Importance, asks_about_the_user, importance

RATED = {
    Importance.SAFETY: [
        "I've had a shellfish allergy since I was small.",
        "The user takes warfarin.",
        "I don't eat pork.",
        "Ana: I'm coeliac",
        "Ana is pregnant.",
        "青霉素过敏。",
        "用户是素食者。",
    ],
    Importance.REPLIES: [
        "From now on, reply in German.",
        "Keep your explanations short.",
        "The user prefers answers without emojis.",
        "以后请用中文回复。",
    ],
    Importance.NAME: ["Call me Bex.", "The user's name is Ilse.", "我叫陈思远。"],
    Importance.HEALTH: [
        "I use a screen reader.",
        "I take ramipril.",
        "My son is allergic to eggs.",
        "我有高血压。",
    ],
    Importance.IDENTITY: ["I'm a court stenographer.", "The user lives in Tartu.", "我在成都工作。"],
    Importance.WORKING_RULE: ["Never push to main.", "以后提交前先跑测试。"],
    Importance.HOUSEHOLD: ["I have two daughters.", "我有一个儿子。"],
    Importance.NONE: [
        "My colleague is allergic to cats.",
        "The patients table has an allergies column.",
        "I used to be vegan.",
        "I have a week off in April.",
        "I'm a big fan of sour beer.",
        "I have never been to Peru.",
        "Never been a morning person.",
        "The API always replies in JSON.",
        "Our orders database is PostgreSQL.",
        "我同事对猫过敏。",
        "我们的订单服务用的是 Kafka。",
    ],
}


@pytest.mark.parametrize("expected", RATED)
def test_a_statement_is_rated_by_what_it_says_in_any_back_ends_wording(expected):
    for text in RATED[expected]:
        person = "Ana" if text.startswith("Ana") else None
        assert importance(text, MemoryType.FACT, [], person) is expected, text


def test_a_passing_remark_has_no_importance():
    assert importance("I can't eat until my blood test.", MemoryType.TEMPORARY, [], None) is Importance.NONE


def test_a_question_about_the_user_as_a_whole_is_told_from_one_about_a_subject():
    whole = ["What do you know about me?", "who am I", "tell me everything you remember about me"]
    whole += ["你对我了解多少？", "你还记得我吗", "关于我，你都知道些什么？"]
    narrow = ["What do you know about Kafka?", "What do you remember about me moving?", "你知道我的车在哪吗"]

    assert [each for each in whole + narrow if asks_about_the_user(each)] == whole


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ich bin allergisch gegen Erdnüsse.", Importance.SAFETY),
        ("Soy alérgica a la penicilina.", Importance.SAFETY),
        ("Je suis diabétique.", Importance.SAFETY),
        ("私はそばアレルギーです。", Importance.SAFETY),
        ("Shellfish closes my throat up.", Importance.SAFETY),
        ("Ich bin nicht allergisch gegen Katzen.", Importance.NONE),
        ("Mi vecino es diabético.", Importance.NONE),
        ("Ich spiele gern Schach.", Importance.NONE),
    ],
)
def test_a_danger_to_the_speaker_counts_in_other_languages_and_words(text, expected):
    assert importance(text, MemoryType.FACT, [], None) is expected
