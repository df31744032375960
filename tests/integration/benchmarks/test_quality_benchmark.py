"""The quality benchmark reads the public data sets' formats, and its marks can go both ways."""

from benchmarks.quality import measure, read_locomo, read_longmemeval


def test_locomo_counts_the_evidence_that_was_recalled(keyless):
    turns = [
        {"speaker": "Ada", "dia_id": "D1:1", "text": "I adopted a greyhound called Biscuit."},
        {"speaker": "Ben", "dia_id": "D1:2", "text": "Wow!"},
    ]
    sample = {
        "conversation": {
            "speaker_a": "Ada",
            "session_1_date_time": "1:05 pm on 8 May, 2023",
            "session_1": turns,
        },
        "qa": [
            {"question": "What is Ada's dog called?", "evidence": ["D1:1; D1:2"], "category": 1},
            {"question": "What is Ben's dog called?", "evidence": ["D1:1"], "category": 5},
        ],
    }

    assert measure(keyless, read_locomo([sample]))["evidence_recall"] == {"mean": 0.5, "questions": 1}


def test_longmemeval_marks_only_answers_that_the_user_stated(keyless):
    def case(said, answer):
        return {
            "question_id": answer,
            "question_type": "single-session-user",
            "question": "Where do I live?",
            "answer": answer,
            "haystack_session_ids": ["a"],
            "haystack_dates": ["2023/05/20 (Sat) 02:21"],
            "haystack_sessions": [[{"role": "user", "content": said, "has_answer": True}]],
            "answer_session_ids": ["a"],
        }

    cases = [case("I live in Graz.", "Graz"), case("Where is Linz?", "Linz"), case("I live here.", "Wels")]

    assert measure(keyless, read_longmemeval(cases))["fact_recalled"] == {"mean": 0.5, "questions": 2}
