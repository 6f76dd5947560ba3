"""The Gradio page."""

from typing import Any

import gradio as gr

from modeling_siamesebert.demo import views
from modeling_siamesebert.demo.results import Shown, show
from modeling_siamesebert.errors import InputError
from modeling_siamesebert.inference.siamesebert import SiameseBert

EXAMPLES = {
    "نفي · Negation": ("الدواء آمن للأطفال", "الدواء غير آمن للأطفال"),
    "إعادة صياغة · Paraphrase": (
        "اشترى الطالب كتابا جديدا من المكتبة",
        "ابتاع التلميذ من المكتبة كتابا حديثا",
    ),
    "سؤالان · Two questions": ("كيف أغير كلمة المرور؟", "ما طريقة تغيير كلمة السر؟"),
    "عدد مختلف · Another number": ("تستغرق الرحلة ثلاث ساعات", "تستغرق الرحلة تسع ساعات"),
    "لهجة · Dialect": ("أريد أن أذهب إلى السوق الآن", "عايز أروح السوق دلوقتي"),
    "لغتان · Two languages": ("يلعب ثلاثة أطفال في الحديقة.", "3 children are playing in the park."),
    "بلا صلة · Unrelated": ("ارتفع سعر القمح هذا العام", "تنام القطة فوق الأريكة"),
    "ترجمة فقرة · A translated paragraph": (
        "تفتح المكتبة أبوابها في الثامنة صباحا. يستطيع العضو استعارة 5 كتب في الشهر. "
        "تقام ورشة للأطفال كل يوم سبت. يجب إطفاء الهواتف في قاعة القراءة.",
        "The library opens its doors at eight in the morning. A member can borrow 15 books a month. "
        "Phones must be switched off in the reading room.",
    ),
}
# Gradio's own themes fetch their fonts from Google.
_FONTS = ("Noto Sans", "Noto Sans Arabic", "Segoe UI", "system-ui", "sans-serif")
# An answer names its texts, and the browser shows it only while the boxes hold them.
_DRAW = """(answer, first, second) => {
    const isCurrent = answer && answer.texts[0] === (first || "") && answer.texts[1] === (second || "");
    return isCurrent ? answer.shown : ["", "", ""];
}"""
_REVEAL = """() => {
    setTimeout(() => document.querySelector("#score").scrollIntoView({block: "nearest"}), 100);
}"""


def build_demo(model: SiameseBert) -> gr.Blocks:
    def compare(first: str | None, second: str | None) -> dict[str, list[str]]:
        texts = (first or "", second or "")
        return {"texts": list(texts), "shown": list(show(model, texts))}

    with gr.Blocks(title="SiameseBERT", analytics_enabled=False) as demo:
        gr.HTML(views.HEADING, padding=False)
        with gr.Row(elem_id="texts"):
            boxes = [
                gr.Textbox(label=" · ".join(side), elem_id=name, rtl=True, lines=2, max_lines=8)
                for name, side in zip(("first", "second"), views.SIDES, strict=True)
            ]
        examples = gr.Dataset(
            components=boxes,
            samples=[list(pair) for pair in EXAMPLES.values()],
            sample_labels=list(EXAMPLES),
            label="أمثلة · Examples",
            type="index",
            elem_id="examples",
        )
        button = gr.Button("قارن · Compare", variant="primary", elem_id="compare")
        outputs = [gr.HTML(elem_id=name, padding=False) for name in Shown._fields]
        answer = gr.JSON(visible="hidden")

        chosen = examples.click(
            lambda index: list(EXAMPLES.values())[index],
            examples,
            boxes,
            api_visibility="private",
            trigger_mode="multiple",
        )
        # No request is dropped, and they are answered in turn, so the last answer is for the last texts.
        options: dict[str, Any] = {
            "trigger_mode": "multiple",
            "concurrency_id": "model",
            "show_progress_on": outputs[0],
        }
        triggers = [button.click, *(box.submit for box in boxes)]
        requests = [
            gr.on(triggers, compare, boxes, answer, api_name="compare", **options),
            chosen.then(compare, boxes, answer, api_visibility="private", **options),
        ]
        changes = [answer.change, *(box.change for box in boxes)]
        gr.on(changes, None, [answer, *boxes], outputs, js=_DRAW, trigger_mode="multiple")
        for request in requests:
            request.then(None, js=_REVEAL)
    return demo


def serve(
    model: SiameseBert, host: str = "127.0.0.1", port: int | None = None, block: bool = True
) -> gr.Blocks:
    """Serve the page. Gradio's environment variables cannot open it to others, or make it call out."""
    demo = build_demo(model)
    try:
        demo.launch(
            server_name=host,
            server_port=port,
            prevent_thread_lock=True,
            quiet=True,
            share=False,
            ssr_mode=False,
            mcp_server=False,
            run_history=False,
            enable_monitoring=False,
            max_file_size=1,  # The page takes no files.
            footer_links=[],
            theme=gr.themes.Base(primary_hue="teal", font=_FONTS, font_mono=("monospace",)),
            css=views.STYLE,
        )
    except OSError as error:
        place = f"port {port}" if port else "any port from 7860 up"
        raise InputError(
            f"cannot listen on {place} of {host}; choose another --port, or check --host"
        ) from error
    print(f"The demo is at {demo.local_url}", flush=True)
    if block:
        demo.block_thread()
    return demo
