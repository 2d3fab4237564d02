"""Headers and states in other languages, as Jira, ServiceNow and people write them."""

HEADERS = {
    "external_id": "clave de incidencia, clave de la incidencia, clave de actividad, clave, vorgangsschlüssel,"
    " schlüssel, clé de ticket, clé du ticket, clé de demande, clé, chave da item, chave do item, chave da pendência,"
    " chave, chiave ticket, chiave, issuecode, sleutel, klucz zgłoszenia, klucz, ключ проблемы, ключ задачи,"
    " ключ запроса, ключ, 課題キー, 问题关键字, 事务密钥, 이슈 키, número, numéro, nummer",
    "title": "titolo, tytuł, resumen, zusammenfassung, résumé, resumo, riepilogo, samenvatting, podsumowanie, тема,"
    " резюме, 要約, 概要, 摘要, 요약, asunto, betreff, sujet, assunto, kurzbeschreibung, breve descripción,"
    " brève description, descrição resumida, störung",
    "description": "descrição, descrizione, beschrijving, omschrijving, opis, описание, 説明, 描述, 설명, resumen,"
    " zusammenfassung, résumé, resumo",
    "service": "servicio, serviço, servizio, dienst, sistema, système, componente, componentes, komponente,"
    " komponenten, composant, composants, componenti, komponenty, компоненты, コンポーネント, 模块, 컴포넌트",
    "severity": "severidad, gravedad, schweregrad, sévérité, gravité, severidade, prioridad, priorität, priorité,"
    " prioridade, priorità, prioriteit, priorytet, приоритет, 優先度, 优先级, 우선 순위",
    "status": "estado, état, statut, stato, situação, статус, ステータス, 状态, 상태",
    "started_at": "inicio, fecha de inicio, début, date de début, data de início, inizio, creada, creado,"
    " fecha de creación, erstellt, erstellt am, création, créé, date de création, criado, criada, data de criação,"
    " creati, creato, aangemaakt, utworzono, создано, дата создания, 作成日, 创建日期, 已创建, 만듦, 생성일",
    "resolved_at": "fin, fecha de fin, date de fin, fim, fine, resuelta, resuelto, fecha de resolución, gelöst,"
    " erledigt, résolu, résolue, date de résolution, resolvido, resolvida, risolti, risolto, opgelost, rozwiązano,"
    " решено, дата решения, 解決日, 已解决, 해결됨",
    "duration": "dauer, duración, durée, duração, durata, duur",
    "root_causes": "causa, causa raíz, cause racine, oorzaak, przyczyna, причина, 原因, 根本原因",
    "fix": "solución, resolución, lösung, solução, resolução, soluzione, oplossing",
    "timeline": "comentario, comentarios, comentar, kommentar, kommentare, commentaire, commento, opmerking, komentarz,"
    " комментарий, コメント, 评论, 댓글",
    "action_items": "maßnahme, maßnahmen, acciones, ações",
    "responders": "persona asignada, responsable, bearbeiter, zugewiesene person, personne assignée, responsável,"
    " assegnatario, исполнитель, 担当者, 经办人, 담당자",
    "labels": "etiquetas, stichwörter, étiquettes, categorias, etichette, etykiety, метки, ラベル, 标签, 레이블",
    "updated_at": "actualizada, actualizado, aktualisiert, mise à jour, atualizado, atualizadoa, aggiornato,"
    " bijgewerkt, zaktualizowano, обновлено, 更新日, 已更新, 업데이트",
}
OVER = (
    "resuelt|cerrad|finalizad|terminad|termin[ée]|hecho|listo|completad|erledigt|fertig|geschlossen|gelöst|behoben"
    "|abgeschlossen|abgebrochen|résolu|fermé|clos|annul|resolvid|fechad|conclu[ií]d|itens conclu|feito|encerrad|risolt"
    "|chius|fatto|opgelost|gesloten|gereed|gotowe|rozwiązan|zamknię|готово|решен|закрыт|выполнен|完了|解決済|クローズ"
    "|已?完成|已解决|已关闭|완료|해결됨|종료"
)
CUSTOM_FIELD = "custom field|campo personali[sz]+a[dt]o|benutzerdefiniertes? feld(?:er)?|champs? personnalisés?"
DATE_LANGUAGES = ["es", "pt", "de", "fr", "it", "nl", "pl", "ru", "sv", "da", "cs", "tr", "ja", "zh", "ko"]
